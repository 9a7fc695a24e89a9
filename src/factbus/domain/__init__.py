"""Pure rules and frozen models. Nothing here does I/O or reads the clock."""
