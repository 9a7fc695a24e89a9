"""`factbus synth`: the CDK app that a project names in its cdk.json."""

import os
import sys

from factbus.cli.options import ConfigFolder, Stage
from factbus.toolchain import require_deploy_tools


def command(config: ConfigFolder = None, stage: Stage = None) -> None:
    """Check the config and write the CloudFormation templates. `cdk synth` and `cdk deploy` run this."""
    require_deploy_tools()
    from aws_cdk import App

    from factbus.infra.app import synthesize

    app = App(outdir=os.environ.get("CDK_OUTDIR", "cdk.out"), auto_synth=False)
    folder = synthesize(app, config, stage)
    if "CDK_OUTDIR" not in os.environ:
        print(f"Wrote the templates to {folder}", file=sys.stderr)
