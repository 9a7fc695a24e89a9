# Each consumer calls the test receiver at a path of its own name.
consumers:
  alpha: {type: webhook, url: "${RECEIVER_URL}/alpha", max_in_flight: 16}
  beta: {type: webhook, url: "${RECEIVER_URL}/beta", max_in_flight: 16}
  flaky: {type: webhook, url: "${RECEIVER_URL}/flaky"}
  failing: {type: webhook, url: "${RECEIVER_URL}/failing"}
  slow: {type: webhook, url: "${RECEIVER_URL}/slow", timeout_seconds: 1}
  capped: {type: webhook, url: "${RECEIVER_URL}/capped", max_in_flight: 2}
  guarded: {type: webhook, url: "${RECEIVER_URL}/guarded", auth: {header: X-Token, secret: guarded-token}}
  trusted: {type: webhook, url: "${RECEIVER_URL}/trusted", clearance: [security], privileged: true}
