"""`factbus synth`: the CDK app that a project names in its cdk.json."""

import os
import sys

from factbus.cli.options import ConfigFolder, Stage
from factbus.toolchain import require_deploy_tools


def command(config: ConfigFolder = None, stage: Stage = None) -> None:
    """Check the config and write the CloudFormation templates. `cdk synth` and `cdk deploy` run this."""
    require_deploy_tools()
    os.environ.setdefault("JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION", "20")  # it prints as raw bytes
    from aws_cdk import App

    from factbus.infra.app import synthesize

    # CDK would head each warning with a stack frame, which from Python is a line of jsii's own.
    app = App(outdir=os.environ.get("CDK_OUTDIR", "cdk.out"), auto_synth=False, stack_traces=False)
    folder = synthesize(app, config, stage)
    if "CDK_OUTDIR" not in os.environ:
        print(f"Wrote the templates to {folder}", file=sys.stderr)
