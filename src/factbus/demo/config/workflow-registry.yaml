consumers:
  self-healing: {type: n8n, url: "${N8N_URL}/webhook/self-healing"}
  notification: {type: n8n, url: "${N8N_URL}/webhook/notification"}
  session-metrics: {type: n8n, url: "${N8N_URL}/webhook/session-metrics"}
