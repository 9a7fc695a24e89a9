routes:
  - name: agents-and-gates
    match:
      events: [agent.*, governance.*]
    to: [conductor]

  - name: finished-work
    match:
      events: [agent.complete]
    to: [review, test-gate]

  - name: completions
    match:
      events: [system.delivery_completed]
      payload: {consumer: [{anything-but: conductor}]}
    to: [conductor]
