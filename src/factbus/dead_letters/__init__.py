"""Files dead letters, and keeps their SQS queues in step with them."""
