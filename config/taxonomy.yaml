# The event types that exist. An event of any other type is rejected.
# `schemas` maps a version to the JSON Schema of its payload. Fields that a schema does not name are allowed.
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
              session_id: {type: string}
              project: {type: string}
      end:
        description: A session ended.
        schemas:
          1:
            type: object
            properties:
              session_id: {type: string}
              reason: {type: string}
              duration_ms: {type: number, minimum: 0}
              summary: {type: string}
      compact:
        description: A session's context was summarised to make room.
        schemas:
          1:
            type: object
            properties:
              session_id: {type: string}
              tokens_before: {type: integer, minimum: 0}
              tokens_after: {type: integer, minimum: 0}
      context_threshold:
        description: A session's context passed a mark.
        schemas:
          1:
            type: object
            properties:
              session_id: {type: string}
              percent_used: {type: number, minimum: 0}
      resume:
        description: An earlier session was taken up again.
        schemas:
          1:
            type: object
            properties:
              session_id: {type: string}
              idle_seconds: {type: number, minimum: 0}

  memory:
    description: What agents remember.
    types:
      store:
        description: A memory was written.
        schemas:
          1:
            type: object
            properties:
              memory_id: {type: string}
              kind: {type: string}
              tags: {type: array, items: {type: string}}
      recall:
        description: Memories were looked up.
        schemas:
          1:
            type: object
            properties:
              query: {type: string}
              hits: {type: integer, minimum: 0}
      consolidate:
        description: Several memories were merged.
        schemas:
          1:
            type: object
            properties:
              session_id: {type: string}
              merged: {type: integer, minimum: 0}
              kept: {type: integer, minimum: 0}
      prune:
        description: Stale memories were removed.
        schemas:
          1:
            type: object
            properties:
              removed: {type: integer, minimum: 0}
              reason: {type: string}
      promote:
        description: A memory moved to a longer-lived tier.
        schemas:
          1:
            type: object
            required: [memory_id]
            properties:
              memory_id: {type: string}
              tier: {type: string}
      forget:
        description: A memory was deleted on request.
        schemas:
          1:
            type: object
            required: [memory_id]
            properties:
              memory_id: {type: string}
              reason: {type: string}

  agent:
    description: Work given to agents.
    types:
      dispatch:
        description: An agent was given a task.
        schemas:
          1:
            type: object
            properties:
              agent: {type: string}
              task_id: {type: string}
              model: {type: string}
      complete:
        description: An agent finished its task.
        schemas:
          1:
            type: object
            properties:
              agent: {type: string}
              task_id: {type: string}
              model: {type: string}
              input_tokens: {type: integer, minimum: 0}
              output_tokens: {type: integer, minimum: 0}
              cost_usd: {type: number, minimum: 0}
              duration_ms: {type: number, minimum: 0}
      fail:
        description: An agent could not finish its task.
        schemas:
          1:
            type: object
            properties:
              agent: {type: string}
              task_id: {type: string}
              error: {type: string}
              stack_trace: {type: string}
              model: {type: string}
              input_tokens: {type: integer, minimum: 0}
              output_tokens: {type: integer, minimum: 0}
              cost_usd: {type: number, minimum: 0}
              duration_ms: {type: number, minimum: 0}
      retry:
        description: A task is being tried again.
        schemas:
          1:
            type: object
            properties:
              agent: {type: string}
              task_id: {type: string}
              attempt: {type: integer, minimum: 0}
      escalate:
        description: An agent handed its task up.
        schemas:
          1:
            type: object
            properties:
              agent: {type: string}
              task_id: {type: string}
              escalated_to: {type: string}
              reason: {type: string}
      validate:
        description: An agent's result was checked.
        schemas:
          1:
            type: object
            properties:
              agent: {type: string}
              task_id: {type: string}
              passed: {type: boolean}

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
              gate: {type: string}
              subject: {type: string}
      gate_fail:
        description: A quality gate failed.
        schemas:
          1:
            type: object
            properties:
              gate: {type: string}
              subject: {type: string}
              reason: {type: string}
      approval_request:
        description: An action waits for approval.
        schemas:
          1:
            type: object
            properties:
              action: {type: string}
              requested_by: {type: string}
      audit_event:
        description: Something was done that must be on record.
        schemas:
          1:
            type: object
            properties:
              action: {type: string}
              actor: {type: string}
      policy_violation:
        description: A policy was broken.
        schemas:
          1:
            type: object
            properties:
              policy: {type: string}
              actor: {type: string}
              severity: {enum: [low, medium, high, critical]}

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
              scan_id: {type: string}
              target: {type: string}
      scan_complete:
        description: A scan ended.
        schemas:
          1:
            type: object
            properties:
              scan_id: {type: string}
              finding_count: {type: integer, minimum: 0}
              duration_ms: {type: number, minimum: 0}
      vulnerability_found:
        description: A scan found a flaw.
        schemas:
          1:
            type: object
            required: [severity]
            properties:
              severity: {enum: [low, medium, high, critical]}
              scan_id: {type: string}
              title: {type: string}
              findings: {type: array, items: {type: object}}
              stack_trace: {type: string}
      remediation:
        description: A flaw was dealt with.
        schemas:
          1:
            type: object
            properties:
              scan_id: {type: string}
              action: {type: string}
              fixed: {type: boolean}
      alert:
        description: Something suspicious needs a look.
        schemas:
          1:
            type: object
            properties:
              severity: {enum: [low, medium, high, critical]}
              message: {type: string}

  infrastructure:
    description: The services that agents rely on.
    types:
      health_check:
        description: A service was probed.
        schemas:
          1:
            type: object
            properties:
              service: {type: string}
              healthy: {type: boolean}
              latency_ms: {type: number, minimum: 0}
      degradation:
        description: A service is slow or partly failing.
        schemas:
          1:
            type: object
            properties:
              service: {type: string}
              reason: {type: string}
      recovery:
        description: A service is healthy again.
        schemas:
          1:
            type: object
            properties:
              service: {type: string}
              downtime_seconds: {type: number, minimum: 0}
      resource_warning:
        description: A resource is running out.
        schemas:
          1:
            type: object
            properties:
              resource: {type: string}
              host: {type: string}
              percent_used: {type: number, minimum: 0}
      outage:
        description: A service is down.
        schemas:
          1:
            type: object
            properties:
              service: {type: string}
              reason: {type: string}

  schedule:
    description: Work that runs by the clock.
    types:
      cron_trigger:
        description: A schedule fired.
        schemas:
          1:
            type: object
            properties:
              schedule: {type: string}
              cron: {type: string}
      scheduled_task:
        description: A scheduled task ran.
        schemas:
          1:
            type: object
            properties:
              task: {type: string}
              status: {type: string}
      maintenance_window:
        description: A maintenance window opened or closed.
        schemas:
          1:
            type: object
            properties:
              window: {type: string}
              state: {type: string}
      backup:
        description: A backup ran.
        schemas:
          1:
            type: object
            properties:
              target: {type: string}
              status: {type: string}
              size_bytes: {type: integer, minimum: 0}

  git:
    description: Repositories.
    types:
      commit:
        description: A commit was made.
        schemas:
          1:
            type: object
            properties:
              repository: {type: string}
              sha: {type: string}
              branch: {type: string}
              message: {type: string}
      push:
        description: Commits were pushed.
        schemas:
          1:
            type: object
            properties:
              repository: {type: string}
              branch: {type: string}
              commit_count: {type: integer, minimum: 0}
      branch_create:
        description: A branch was created.
        schemas:
          1:
            type: object
            required: [branch]
            properties:
              repository: {type: string}
              branch: {type: string}
      pr_open:
        description: A pull request was opened.
        schemas:
          1:
            type: object
            properties:
              repository: {type: string}
              number: {type: integer, minimum: 0}
              title: {type: string}
      pr_merge:
        description: A pull request was merged.
        schemas:
          1:
            type: object
            properties:
              repository: {type: string}
              number: {type: integer, minimum: 0}
              sha: {type: string}
      conflict:
        description: A merge met a conflict.
        schemas:
          1:
            type: object
            properties:
              repository: {type: string}
              branch: {type: string}
              files: {type: array, items: {type: string}}

  external:
    description: Traffic with other systems.
    types:
      webhook_receive:
        description: A webhook arrived.
        schemas:
          1:
            type: object
            properties:
              provider: {type: string}
              data: {type: object}
      api_call:
        description: An outside API was called.
        schemas:
          1:
            type: object
            properties:
              service: {type: string}
              method: {type: string}
              status_code: {type: integer, minimum: 0}
              duration_ms: {type: number, minimum: 0}
      notification:
        description: A message was sent to people.
        schemas:
          1:
            type: object
            properties:
              channel: {type: string}
              message: {type: string}
      third_party_event:
        description: Another system reported something.
        schemas:
          1:
            type: object
            properties:
              provider: {type: string}
              data: {type: object}

  recovery:
    description: Self-healing.
    types:
      failure_detected:
        description: A failure was noticed.
        schemas:
          1:
            type: object
            properties:
              failure_id: {type: string}
              component: {type: string}
              error: {type: string}
      strategy_selected:
        description: A way to recover was chosen.
        schemas:
          1:
            type: object
            required: [strategy]
            properties:
              failure_id: {type: string}
              strategy: {type: string}
      recovery_attempt:
        description: A recovery was tried.
        schemas:
          1:
            type: object
            properties:
              failure_id: {type: string}
              attempt: {type: integer, minimum: 0}
      recovery_outcome:
        description: A recovery worked or did not.
        schemas:
          1:
            type: object
            properties:
              failure_id: {type: string}
              recovered: {type: boolean}
              duration_ms: {type: number, minimum: 0}
