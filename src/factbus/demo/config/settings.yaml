n8n:
  base_url: ${N8N_URL}
