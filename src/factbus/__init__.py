"""A serverless event router for agent systems."""
