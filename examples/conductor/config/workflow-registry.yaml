consumers:
  conductor:
    type: conductor
    description: Keeps conductor-state.json up to date.

  review:
    type: webhook
    description: A workflow whose answer is its result.
    url: ${REVIEW_URL:-http://127.0.0.1:5678/webhook/review}

  test-gate:
    type: action
    description: Runs a gate on finished work, and emits its verdict.
