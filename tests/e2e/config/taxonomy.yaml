categories:
  test:
    types:
      ping: {description: Goes to alpha and beta., schemas: {1: {type: object}}}
      single: {description: Goes to alpha alone., schemas: {1: {type: object}}}
      urgent: {description: Goes to alpha at high priority., schemas: {1: {type: object}}}
      unrouted: {description: No route takes it., schemas: {1: {type: object}}}
      retried: {description: Goes to flaky with three quick attempts., schemas: {1: {type: object}}}
      doomed: {description: Goes to failing with two quick attempts., schemas: {1: {type: object}}}
      slow: {description: Goes to a consumer with a short timeout., schemas: {1: {type: object}}}
      capped: {description: Goes to a consumer with two calls at once., schemas: {1: {type: object}}}
      guarded: {description: Goes to a consumer with an auth header., schemas: {1: {type: object}}}
      sensitive: {description: Is scrubbed for alpha but not for trusted., schemas: {1: {type: object}}}
      graded:
        description: Has a strict schema in two versions, and a filtered route.
        schemas:
          1: {type: object, required: [severity], properties: {severity: {enum: [low, critical]}}}
          2: {type: object, required: [score], properties: {score: {type: integer}}}
  security:
    retention_days: 90
    types:
      finding: {description: Goes to the cleared consumer., schemas: {1: {type: object}}}
