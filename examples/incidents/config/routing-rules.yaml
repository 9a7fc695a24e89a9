routes:
  # No consumer wants these, but the route brings them in ahead of other traffic.
  - name: observations
    match:
      events: [incident.observed]
    to: []
    stop: true
    priority: high

  - name: investigations
    match:
      events: [incident.investigation_requested]
    to: [investigator]
    priority: high

  - name: enrichment
    match:
      events: [incident.evidence]
      source: [investigator]
    to: [enricher]  # any others that are added here run side by side

  - name: findings
    match:
      events: [incident.evidence]
    to: [findings]
