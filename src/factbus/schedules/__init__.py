"""Turns the firings of AWS schedules into events on the bus."""
