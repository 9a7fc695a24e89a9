# What `factbus work` does on this machine. This file is never deployed or applied.
# Declare a conductor on one machine only: several would each get a share of its deliveries.
conductors:
  conductor:
    state_file: ../conductor-state.json
    operations:
      - match: {events: [system.delivery_completed]}
        append: timeline
        keep: 200
        value:
          at: "{{timestamp}}"
          consumer: "{{payload.consumer}}"
          event: "{{payload.event}}"
          correlation_id: "{{correlation_id}}"
          result: "{{payload.result?}}"
