# The demo's routes. Its taxonomy is the starter's.
routes:
  - name: agent-failures
    match: {events: [agent.fail]}
    to: [self-healing, notification]

  - name: session-ends
    match: {events: [session.end]}
    to: [session-metrics]
    retry: {attempts: 3, backoff_seconds: 0.5}
