"""Consumers on the user's machine: the conductor's state file, and actions."""
