# The few types of the starter taxonomy that this example uses.
categories:
  agent:
    types:
      dispatch:
        description: An agent was given a task.
        schemas:
          1: {type: object, required: [agent]}
      complete:
        description: An agent finished its task.
        schemas:
          1: {type: object, required: [agent], properties: {cost_usd: {type: number}}}
  governance:
    types:
      gate_pass:
        description: A quality gate passed.
        schemas:
          1: {type: object, required: [gate]}
      gate_fail:
        description: A quality gate failed.
        schemas:
          1: {type: object, required: [gate]}
