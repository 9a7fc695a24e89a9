"""One stage at one endpoint, deployed by the real CDK CLI."""

import os
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import botocore.session

from factbus.aws.clients import Clients
from factbus.config import load_config
from factbus.domain.names import Names
from factbus.errors import FactbusError
from factbus.local.leash import Leashed

CDK_CLI = "aws-cdk@2.1149.0"
_CDK_ENV = {
    "CDK_DISABLE_CLI_TELEMETRY": "true",
    "CDK_DISABLE_VERSION_CHECK": "true",
    "NO_COLOR": "1",
    "PYTHONDONTWRITEBYTECODE": "",  # compiling CDK anew would add seconds to every deploy
}


class Deployment:
    """`env` points a command or boto3 at the stack. Without an endpoint in it, that is the user's account."""

    def __init__(self, config_folder: Path, state_dir: Path, stage: str, aws_env: Mapping[str, str]) -> None:
        self.config_folder = config_folder.resolve()
        self.state_dir = state_dir.resolve()
        self.names = Names(stage)
        self.env = {**aws_env, "FACTBUS_STAGE": stage, "FACTBUS_BUS": self.names.bus}
        self.session = _Session(self.env)
        self.clients = Clients(self.session)

    def deploy(self) -> None:
        """Creates the stack, or brings it up to date with the config folder and the code."""
        config = load_config(self.config_folder)  # says what is wrong more plainly than CDK's log
        self._cdk("deploy", "--require-approval", "never", "--method", "direct")
        self.deployed_config = config

    def destroy(self) -> None:
        self._cdk("destroy", "--force")

    def process_env(self) -> dict[str, str]:
        """This process's environment with `env` over it, less all that could point somewhere else."""
        elsewhere = ("AWS_", "FACTBUS_MANIFEST") if "AWS_ENDPOINT_URL" in self.env else ("FACTBUS_MANIFEST",)
        return {
            name: value for name, value in os.environ.items() if not name.startswith(elsewhere)
        } | self.env

    def _cdk_env(self) -> dict[str, str]:
        # The CLI remembers the account of an access key, which all emulators share.
        return self.process_env() | _CDK_ENV | {"CDK_HOME": str(self.state_dir / "cdk")}

    def _context(self) -> dict[str, str]:
        return {"stage": self.names.stage, "config": str(self.config_folder)}

    def _cdk(self, verb: str, *options: str) -> None:
        log = self.state_dir / "cdk.log"
        log.write_bytes(b"")
        command = [
            *("npx", "--yes", "--prefer-offline", CDK_CLI, verb, *options, "--no-notices"),
            *("--app", shlex.join([sys.executable, "-m", "factbus", "synth"]), "--output", "cdk.out"),
            *(f"--context={name}={value}" for name, value in self._context().items()),
        ]
        if Leashed(command, env=self._cdk_env(), log=log).wait():
            ending = "\n".join(log.read_text(errors="replace").strip().splitlines()[-15:])
            raise FactbusError(f"`cdk {verb}` failed. Its log is {log}, and ends:\n{ending}")


class _Session(botocore.session.Session):
    """Follows `env` and not this process's environment, so that one process can use several stacks."""

    def __init__(self, env: Mapping[str, str]) -> None:
        emulated = "AWS_ENDPOINT_URL" in env
        super().__init__(session_vars={"profile": (None, None, None, None)} if emulated else None)
        self._pinned: dict[str, Any] = {
            "endpoint_url": env.get("AWS_ENDPOINT_URL"),
            "region_name": env.get("AWS_DEFAULT_REGION"),
            "aws_access_key_id": env.get("AWS_ACCESS_KEY_ID"),
            "aws_secret_access_key": env.get("AWS_SECRET_ACCESS_KEY"),
        }

    def create_client(self, *arguments: Any, **options: Any) -> Any:
        return super().create_client(*arguments, **(self._pinned | options))
