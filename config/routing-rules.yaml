# Which events go to which consumers. Every route that matches counts, unless an earlier one says `stop: true`.
# `factbus explain events/agent.fail.json` shows what an event would do.
routes:
  - name: critical-vulnerabilities
    match:
      events: [security.vulnerability_found]
      payload: {severity: [critical]}
    to: [immediate-alert]
    priority: high
    retry: {attempts: 5, backoff_seconds: 2}
    scrub: [stack_trace, findings.path]

  - name: security-events
    match:
      events: [security.*]
    to: [security-response]
    priority: high

  - name: agent-failures
    match:
      events: [agent.fail]
    to: [self-healing, notification]

  - name: agent-costs
    match:
      events: [agent.*]
    to: [cost-tracking]
    scrub: [stack_trace]

  - name: governance-audit
    match:
      events: [governance.*]
    to: [audit-trail]

  - name: session-ends
    match:
      events: [session.end]
    to: [memory-consolidation, session-metrics]

  - name: recovery-events
    match:
      events: [recovery.*]
    to: [recovery-monitor]

  - name: memory-events
    match:
      events: [memory.*]
    to: [memory-maintenance]

  - name: infrastructure-events
    match:
      events: [infrastructure.*]
    to: [infrastructure-health]

  # The stack's own alerts and their recoveries. `*` never matches system events, so they are named.
  - name: alerts
    match:
      events: [system.sla_*, system.failure_rate_*, system.dead_letter*, system.circuit_*,
               system.went_quiet, system.active_again]
    to: [notification]

  # What each workflow made of an event that was emitted with the source `conductor`, for its timeline.
  # Until something emits as `conductor`, nothing waits for `factbus work`. Remove `payload` to hear them all.
  - name: conductor-timeline
    match:
      events: [system.delivery_completed]
      payload: {source: [conductor]}
    to: [conductor]
