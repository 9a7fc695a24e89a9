# Who can receive events. What each one receives comes from routing-rules.yaml.
consumers:
  immediate-alert:
    type: n8n
    description: Pages the operator.
    path: immediate-alert
    sla_seconds: 5
    clearance: [security]

  security-response:
    type: n8n
    description: Triages every security event, and sees it whole.
    path: security-response
    sla_seconds: 60
    clearance: [security]
    privileged: true

  self-healing:
    type: n8n
    description: Tries to recover from an agent's failure.
    path: self-healing
    sla_seconds: 30

  notification:
    type: n8n
    description: Tells people about failures.
    path: notification
    sla_seconds: 60

  audit-trail:
    type: n8n
    description: Keeps the record of governance events.
    path: audit-trail
    sla_seconds: 60

  memory-consolidation:
    type: n8n
    description: Turns a finished session into memories.
    path: memory-consolidation
    sla_seconds: 300

  session-metrics:
    type: n8n
    description: Counts sessions and their length.
    path: session-metrics
    sla_seconds: 60

  cost-tracking:
    type: n8n
    description: Adds up what agents spend.
    path: cost-tracking
    sla_seconds: 60

  recovery-monitor:
    type: n8n
    description: Follows each recovery to its outcome.
    path: recovery-monitor
    sla_seconds: 60

  memory-maintenance:
    type: n8n
    description: Keeps the memory store tidy.
    path: memory-maintenance
    sla_seconds: 300

  infrastructure-health:
    type: n8n
    description: Tracks the health of services.
    path: infrastructure-health
    sla_seconds: 30

  routing-audit:
    type: n8n
    description: Logs each routing decision, without the payload.
    path: routing-audit
    sla_seconds: 300

  conductor:
    type: conductor
    description: Keeps conductor-state.json up to date, as machine.yaml says. `factbus work` runs it.
