"""Runs pull consumers: agents, conductors, actions and `via: worker` calls, on a machine or in Lambda."""
