"""Incidents, built from facts."""
