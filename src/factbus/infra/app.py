"""The CDK app. Its options come from CDK's context, as in `cdk deploy -c stage=prod`."""

import json
from pathlib import Path

from aws_cdk import App, CliCredentialsStackSynthesizer
from pydantic import BaseModel, ValidationError

from factbus.aws.manifest import stage_from_environment
from factbus.errors import FactbusError
from factbus.infra.pipeline import DEFAULT_INTAKE_CONCURRENCY
from factbus.infra.stack import FactbusStack
from factbus.infra.target import Target


class _Context(BaseModel):
    stage: str | None = None
    config: Path | None = None
    target: Target | None = None
    intake_concurrency: int = DEFAULT_INTAKE_CONCURRENCY
    intake_batch: int | None = None
    operators: list[str] | str = []


def synthesize(app: App, config: Path | None = None, stage: str | None = None) -> str:
    """Writes the cloud assembly, and returns its folder."""
    context = _read_context(app)
    target = context.target or Target.of_endpoint()
    operators = context.operators
    FactbusStack(
        app,
        config=context.config or config,
        stage=context.stage or stage or stage_from_environment(),
        intake_concurrency=context.intake_concurrency,
        intake_batch=context.intake_batch,
        operators=operators.replace(",", " ").split() if isinstance(operators, str) else operators,
        target=target,
        # This one assumes no bootstrap role, so an emulator needs nothing but the bucket for assets.
        synthesizer=CliCredentialsStackSynthesizer() if target.emulated else None,
    )
    folder = app.synth().directory
    _drop_flag_report(Path(folder, "manifest.json"))
    return folder


def _drop_flag_report(path: Path) -> None:
    """With it the CDK CLI urges feature flags on the user, and those would change deployed resources."""
    manifest = json.loads(path.read_bytes())
    manifest["artifacts"].pop("aws-cdk-lib/feature-flag-report", None)
    path.write_text(json.dumps(manifest, indent=2))


def _read_context(app: App) -> _Context:
    given = {name: app.node.try_get_context(name) for name in _Context.model_fields}
    try:
        return _Context(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        raise FactbusError(f"-c {problem['loc'][0]}={problem['input']}: {problem['msg']}") from None
