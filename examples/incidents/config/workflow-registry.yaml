consumers:
  investigator:
    type: agent
    description: Owns each request to investigate.
    handler: responders:investigate
    code: ..

  enricher:
    type: agent
    description: Adds whom to call.
    handler: responders:enrich
    code: ..

  findings:
    type: action
    description: Keeps a file of the evidence that was current when it came.
