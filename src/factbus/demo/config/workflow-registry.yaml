consumers:
  self-healing: {type: n8n, path: "${PREFIX}self-healing"}
  notification: {type: n8n, path: "${PREFIX}notification"}
  session-metrics: {type: n8n, path: "${PREFIX}session-metrics"}
