"""Brings deliveries to consumers: ringing, leasing, calling and settling."""
