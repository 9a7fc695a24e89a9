# The event types that exist. An event of any other type is rejected.
# `schemas` maps a version to the JSON Schema of its payload. Fields that a schema does not name are allowed.
# An optional field also takes null, which is what n8n and Python send for a value that they lack.
# In a `type`, "null" needs its quotes.
categories:
  session:
    description: An agent session's life.
    types:
      start:
        description: A session began.
        schemas:
          1:
            type: object
            properties:
              session_id: {type: [string, "null"]}
              project: {type: [string, "null"]}
      end:
        description: A session ended.
        schemas:
          1:
            type: object
            properties:
              session_id: {type: [string, "null"]}
              reason: {type: [string, "null"]}
              duration_ms: {type: [number, "null"], minimum: 0}
              summary: {type: [string, "null"]}
      compact:
        description: A session's context was summarised to make room.
        schemas:
          1:
            type: object
            properties:
              session_id: {type: [string, "null"]}
              tokens_before: {type: [integer, "null"], minimum: 0}
              tokens_after: {type: [integer, "null"], minimum: 0}
      context_threshold:
        description: A session's context passed a mark.
        schemas:
          1:
            type: object
            properties:
              session_id: {type: [string, "null"]}
              percent_used: {type: [number, "null"], minimum: 0}
      resume:
        description: An earlier session was taken up again.
        schemas:
          1:
            type: object
            properties:
              session_id: {type: [string, "null"]}
              idle_seconds: {type: [number, "null"], minimum: 0}

  memory:
    description: What agents remember.
    types:
      store:
        description: A memory was written.
        schemas:
          1:
            type: object
            properties:
              memory_id: {type: [string, "null"]}
              kind: {type: [string, "null"]}
              tags: {type: [array, "null"], items: {type: string}}
      recall:
        description: Memories were looked up.
        schemas:
          1:
            type: object
            properties:
              query: {type: [string, "null"]}
              hits: {type: [integer, "null"], minimum: 0}
      consolidate:
        description: Several memories were merged.
        schemas:
          1:
            type: object
            properties:
              session_id: {type: [string, "null"]}
              merged: {type: [integer, "null"], minimum: 0}
              kept: {type: [integer, "null"], minimum: 0}
      prune:
        description: Stale memories were removed.
        schemas:
          1:
            type: object
            properties:
              removed: {type: [integer, "null"], minimum: 0}
              reason: {type: [string, "null"]}
      promote:
        description: A memory moved to a longer-lived tier.
        schemas:
          1:
            type: object
            required: [memory_id]
            properties:
              memory_id: {type: string}
              tier: {type: [string, "null"]}
      forget:
        description: A memory was deleted on request.
        schemas:
          1:
            type: object
            required: [memory_id]
            properties:
              memory_id: {type: string}
              reason: {type: [string, "null"]}

  agent:
    description: Work given to agents.
    types:
      dispatch:
        description: An agent was given a task.
        schemas:
          1:
            type: object
            properties:
              agent: {type: [string, "null"]}
              task_id: {type: [string, "null"]}
              model: {type: [string, "null"]}
      complete:
        description: An agent finished its task.
        schemas:
          1:
            type: object
            properties:
              agent: {type: [string, "null"]}
              task_id: {type: [string, "null"]}
              model: {type: [string, "null"]}
              input_tokens: {type: [integer, "null"], minimum: 0}
              output_tokens: {type: [integer, "null"], minimum: 0}
              cost_usd: {type: [number, "null"], minimum: 0}
              duration_ms: {type: [number, "null"], minimum: 0}
      fail:
        description: An agent could not finish its task.
        schemas:
          1:
            type: object
            properties:
              agent: {type: [string, "null"]}
              task_id: {type: [string, "null"]}
              error: {type: [string, "null"]}
              stack_trace: {type: [string, "null"]}
              model: {type: [string, "null"]}
              input_tokens: {type: [integer, "null"], minimum: 0}
              output_tokens: {type: [integer, "null"], minimum: 0}
              cost_usd: {type: [number, "null"], minimum: 0}
              duration_ms: {type: [number, "null"], minimum: 0}
      retry:
        description: A task is being tried again.
        schemas:
          1:
            type: object
            properties:
              agent: {type: [string, "null"]}
              task_id: {type: [string, "null"]}
              attempt: {type: [integer, "null"], minimum: 0}
      escalate:
        description: An agent handed its task up.
        schemas:
          1:
            type: object
            properties:
              agent: {type: [string, "null"]}
              task_id: {type: [string, "null"]}
              escalated_to: {type: [string, "null"]}
              reason: {type: [string, "null"]}
      validate:
        description: An agent's result was checked.
        schemas:
          1:
            type: object
            properties:
              agent: {type: [string, "null"]}
              task_id: {type: [string, "null"]}
              passed: {type: [boolean, "null"]}

  governance:
    description: Gates, approvals and policy.
    retention_days: 365
    types:
      gate_pass:
        description: A quality gate passed.
        schemas:
          1:
            type: object
            properties:
              gate: {type: [string, "null"]}
              subject: {type: [string, "null"]}
      gate_fail:
        description: A quality gate failed.
        schemas:
          1:
            type: object
            properties:
              gate: {type: [string, "null"]}
              subject: {type: [string, "null"]}
              reason: {type: [string, "null"]}
      approval_request:
        description: An action waits for approval.
        schemas:
          1:
            type: object
            properties:
              action: {type: [string, "null"]}
              requested_by: {type: [string, "null"]}
      audit_event:
        description: Something was done that must be on record.
        schemas:
          1:
            type: object
            properties:
              action: {type: [string, "null"]}
              actor: {type: [string, "null"]}
      policy_violation:
        description: A policy was broken.
        schemas:
          1:
            type: object
            properties:
              policy: {type: [string, "null"]}
              actor: {type: [string, "null"]}
              severity: {enum: [low, medium, high, critical, null]}

  security:
    description: Scans and what they find. Only cleared consumers get these.
    retention_days: 90
    dead_letter_retention_days: 90
    types:
      scan_start:
        description: A scan began.
        schemas:
          1:
            type: object
            properties:
              scan_id: {type: [string, "null"]}
              target: {type: [string, "null"]}
      scan_complete:
        description: A scan ended.
        schemas:
          1:
            type: object
            properties:
              scan_id: {type: [string, "null"]}
              finding_count: {type: [integer, "null"], minimum: 0}
              duration_ms: {type: [number, "null"], minimum: 0}
      vulnerability_found:
        description: A scan found a flaw.
        schemas:
          1:
            type: object
            required: [severity]
            properties:
              severity: {enum: [low, medium, high, critical]}
              scan_id: {type: [string, "null"]}
              title: {type: [string, "null"]}
              findings: {type: [array, "null"], items: {type: object}}
              stack_trace: {type: [string, "null"]}
      remediation:
        description: A flaw was dealt with.
        schemas:
          1:
            type: object
            properties:
              scan_id: {type: [string, "null"]}
              action: {type: [string, "null"]}
              fixed: {type: [boolean, "null"]}
      alert:
        description: Something suspicious needs a look.
        schemas:
          1:
            type: object
            properties:
              severity: {enum: [low, medium, high, critical, null]}
              message: {type: [string, "null"]}

  infrastructure:
    description: The services that agents rely on.
    types:
      health_check:
        description: A service was probed.
        schemas:
          1:
            type: object
            properties:
              service: {type: [string, "null"]}
              healthy: {type: [boolean, "null"]}
              latency_ms: {type: [number, "null"], minimum: 0}
      degradation:
        description: A service is slow or partly failing.
        schemas:
          1:
            type: object
            properties:
              service: {type: [string, "null"]}
              reason: {type: [string, "null"]}
      recovery:
        description: A service is healthy again.
        schemas:
          1:
            type: object
            properties:
              service: {type: [string, "null"]}
              downtime_seconds: {type: [number, "null"], minimum: 0}
      resource_warning:
        description: A resource is running out.
        schemas:
          1:
            type: object
            properties:
              resource: {type: [string, "null"]}
              host: {type: [string, "null"]}
              percent_used: {type: [number, "null"], minimum: 0}
      outage:
        description: A service is down.
        schemas:
          1:
            type: object
            properties:
              service: {type: [string, "null"]}
              reason: {type: [string, "null"]}

  schedule:
    description: Work that runs by the clock.
    types:
      cron_trigger:
        description: A schedule fired.
        schemas:
          1:
            type: object
            properties:
              schedule: {type: [string, "null"]}
              cron: {type: [string, "null"]}
      scheduled_task:
        description: A scheduled task ran.
        schemas:
          1:
            type: object
            properties:
              task: {type: [string, "null"]}
              status: {type: [string, "null"]}
      maintenance_window:
        description: A maintenance window opened or closed.
        schemas:
          1:
            type: object
            properties:
              window: {type: [string, "null"]}
              state: {type: [string, "null"]}
      backup:
        description: A backup ran.
        schemas:
          1:
            type: object
            properties:
              target: {type: [string, "null"]}
              status: {type: [string, "null"]}
              size_bytes: {type: [integer, "null"], minimum: 0}

  git:
    description: Repositories.
    types:
      commit:
        description: A commit was made.
        schemas:
          1:
            type: object
            properties:
              repository: {type: [string, "null"]}
              sha: {type: [string, "null"]}
              branch: {type: [string, "null"]}
              message: {type: [string, "null"]}
      push:
        description: Commits were pushed.
        schemas:
          1:
            type: object
            properties:
              repository: {type: [string, "null"]}
              branch: {type: [string, "null"]}
              commit_count: {type: [integer, "null"], minimum: 0}
      branch_create:
        description: A branch was created.
        schemas:
          1:
            type: object
            required: [branch]
            properties:
              repository: {type: [string, "null"]}
              branch: {type: string}
      pr_open:
        description: A pull request was opened.
        schemas:
          1:
            type: object
            properties:
              repository: {type: [string, "null"]}
              number: {type: [integer, "null"], minimum: 0}
              title: {type: [string, "null"]}
      pr_merge:
        description: A pull request was merged.
        schemas:
          1:
            type: object
            properties:
              repository: {type: [string, "null"]}
              number: {type: [integer, "null"], minimum: 0}
              sha: {type: [string, "null"]}
      conflict:
        description: A merge met a conflict.
        schemas:
          1:
            type: object
            properties:
              repository: {type: [string, "null"]}
              branch: {type: [string, "null"]}
              files: {type: [array, "null"], items: {type: string}}

  external:
    description: Traffic with other systems.
    types:
      webhook_receive:
        description: A webhook arrived.
        schemas:
          1:
            type: object
            properties:
              provider: {type: [string, "null"]}
              data: {type: [object, "null"]}
      api_call:
        description: An outside API was called.
        schemas:
          1:
            type: object
            properties:
              service: {type: [string, "null"]}
              method: {type: [string, "null"]}
              status_code: {type: [integer, "null"], minimum: 0}
              duration_ms: {type: [number, "null"], minimum: 0}
      notification:
        description: A message was sent to people.
        schemas:
          1:
            type: object
            properties:
              channel: {type: [string, "null"]}
              message: {type: [string, "null"]}
      third_party_event:
        description: Another system reported something.
        schemas:
          1:
            type: object
            properties:
              provider: {type: [string, "null"]}
              data: {type: [object, "null"]}

  recovery:
    description: Self-healing.
    types:
      failure_detected:
        description: A failure was noticed.
        schemas:
          1:
            type: object
            properties:
              failure_id: {type: [string, "null"]}
              component: {type: [string, "null"]}
              error: {type: [string, "null"]}
      strategy_selected:
        description: A way to recover was chosen.
        schemas:
          1:
            type: object
            required: [strategy]
            properties:
              failure_id: {type: [string, "null"]}
              strategy: {type: string}
      recovery_attempt:
        description: A recovery was tried.
        schemas:
          1:
            type: object
            properties:
              failure_id: {type: [string, "null"]}
              attempt: {type: [integer, "null"], minimum: 0}
      recovery_outcome:
        description: A recovery worked or did not.
        schemas:
          1:
            type: object
            properties:
              failure_id: {type: [string, "null"]}
              recovered: {type: [boolean, "null"]}
              duration_ms: {type: [number, "null"], minimum: 0}
