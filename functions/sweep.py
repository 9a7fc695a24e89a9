"""Every minute."""

from factbus.aws.lambda_runtime import Context, deadline_of, start
from factbus.health.review import review_health
from factbus.incidents.requests import request_overdue
from factbus.n8n.self_triggered import poll_self_triggered
from factbus.recovery.heartbeat import send_heartbeat
from factbus.recovery.minute import Job, run_jobs
from factbus.recovery.sweep import sweep_dead_letters, sweep_deliveries, sweep_wrap_ups

stack = start()
JOBS: tuple[Job, ...] = (
    lambda stack, _: send_heartbeat(stack),
    sweep_deliveries,
    sweep_wrap_ups,
    sweep_dead_letters,
    request_overdue,
    poll_self_triggered,
    review_health,
)


def handler(event: object, context: Context) -> None:
    run_jobs(stack, JOBS, deadline_of(stack, context))
