# Who can receive events. What each one receives comes from routing-rules.yaml.
consumers:
  immediate-alert:
    type: n8n
    description: Pages the operator.
    url: ${N8N_URL:-http://127.0.0.1:5678}/webhook/immediate-alert
    sla_seconds: 5
    clearance: [security]

  security-response:
    type: n8n
    description: Triages every security event, and sees it whole.
    url: ${N8N_URL:-http://127.0.0.1:5678}/webhook/security-response
    sla_seconds: 60
    clearance: [security]
    privileged: true

  self-healing:
    type: n8n
    description: Tries to recover from an agent's failure.
    url: ${N8N_URL:-http://127.0.0.1:5678}/webhook/self-healing
    sla_seconds: 30

  notification:
    type: n8n
    description: Tells people about failures.
    url: ${N8N_URL:-http://127.0.0.1:5678}/webhook/notification
    sla_seconds: 60

  audit-trail:
    type: n8n
    description: Keeps the record of governance events.
    url: ${N8N_URL:-http://127.0.0.1:5678}/webhook/audit-trail
    sla_seconds: 60

  memory-consolidation:
    type: n8n
    description: Turns a finished session into memories.
    url: ${N8N_URL:-http://127.0.0.1:5678}/webhook/memory-consolidation
    sla_seconds: 300

  session-metrics:
    type: n8n
    description: Counts sessions and their length.
    url: ${N8N_URL:-http://127.0.0.1:5678}/webhook/session-metrics
    sla_seconds: 60

  cost-tracking:
    type: n8n
    description: Adds up what agents spend.
    url: ${N8N_URL:-http://127.0.0.1:5678}/webhook/cost-tracking
    sla_seconds: 60

  recovery-monitor:
    type: n8n
    description: Follows each recovery to its outcome.
    url: ${N8N_URL:-http://127.0.0.1:5678}/webhook/recovery-monitor
    sla_seconds: 60

  memory-maintenance:
    type: n8n
    description: Keeps the memory store tidy.
    url: ${N8N_URL:-http://127.0.0.1:5678}/webhook/memory-maintenance
    sla_seconds: 300

  infrastructure-health:
    type: n8n
    description: Tracks the health of services.
    url: ${N8N_URL:-http://127.0.0.1:5678}/webhook/infrastructure-health
    sla_seconds: 30

  routing-audit:
    type: n8n
    description: Logs each routing decision, without the payload.
    url: ${N8N_URL:-http://127.0.0.1:5678}/webhook/routing-audit
    sla_seconds: 300
