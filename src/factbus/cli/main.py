"""The entry point. It imports only the command that was asked for, to start quickly."""

import importlib
import io
import sys

from factbus.cli import quick
from factbus.errors import FactbusError


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # JSON is UTF-8, whatever the locale
    wanted = sys.argv[1] if len(sys.argv) > 1 else None
    try:
        if wanted in quick.QUICK_COMMANDS:
            command = importlib.import_module(f"factbus.cli.commands.{wanted}").command
            if call := quick.parse(command, sys.argv[2:]):
                command(*call[0], **call[1])
                return
        from factbus.cli.app import build_app

        build_app(wanted)(prog_name="factbus")
    except KeyboardInterrupt:
        sys.exit(130)
    except FactbusError as error:
        sys.exit(f"factbus: {error}")
    except Exception as error:
        from factbus.cli.failures import explain_failure  # only a failing command pays for boto

        message = explain_failure(error)
        if message is None:
            raise
        sys.exit(f"factbus: {message}")
