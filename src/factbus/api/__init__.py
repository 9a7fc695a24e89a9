"""The HTTP API. One event handler serves both the Lambda function and the dashboard."""
