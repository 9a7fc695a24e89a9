# The incident types are built in.
categories:
  incident:
    retention_days: 90
