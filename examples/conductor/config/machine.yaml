conductors:
  conductor:
    state_file: ../conductor-state.json
    operations:
      - match: {events: [agent.*]}
        set: agents.{{payload.agent}}.status
        value: "{{type}}"

      - match: {events: [agent.complete]}
        increment: cost_usd
        by: "{{payload.cost_usd?}}"

      - match: {events: [governance.*]}
        set: gates.{{payload.gate}}
        value: {verdict: "{{type}}", caused_by: "{{causation_id?}}", correlation_id: "{{correlation_id}}"}

      - match: {events: [system.delivery_completed]}
        append: timeline
        value:
          at: "{{timestamp}}"
          consumer: "{{payload.consumer}}"
          event: "{{payload.event}}"
          correlation_id: "{{correlation_id}}"
          result: "{{payload.result?}}"

      - match: {events: [system.delivery_completed]}
        increment: cost_usd
        by: "{{payload.result.cost_usd?}}"

actions:
  test-gate:
    run:
      command: [./gate.sh]
      folder: ..
      timeout_seconds: 60
