"""Figures, alerts and the watchdog."""
