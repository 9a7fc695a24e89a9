"""Turns what other tools tell their hooks into events. Only the standard library is imported."""
