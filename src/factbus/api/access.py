"""What the weaker of the API's two IAM policies opens. A new route is closed to it until it is listed."""

HEALTH_PATHS = ("/api/health", "/api/registry", "/api/openapi.json")
"""Read with GET. None holds event text."""
