"""HTTP from outside: checks who is calling, and turns the body into events or a report."""
