# Gets a record of each routing decision, without the payload. Remove the line to turn the feed off.
audit: routing-audit

# Defaults for every n8n workflow in workflow-registry.yaml.
n8n:
  base_url: ${N8N_URL:-http://127.0.0.1:5678}
  # Lets factbus learn how each execution ended. Store the key with `factbus secret set n8n-api-key`.
  # api_key_secret: n8n-api-key
  # For a stack on AWS and an n8n on a private network: `factbus work` then makes the calls.
  # via: worker
