"""Where a stack is deployed: to AWS, or to an emulator that runs functions in its own way."""

import os
import platform
import sys
from enum import StrEnum

import urllib3

LAMBDA_PYTHON = "3.13"


class Target(StrEnum):
    AWS = "aws"
    MINISTACK = "ministack"
    """Runs handlers on this machine's Python, whatever the template says."""
    LOCALSTACK = "localstack"
    """Runs handlers in Lambda's container image, on this machine's processor."""

    @classmethod
    def of_endpoint(cls) -> "Target":
        """The emulator that answers at `AWS_ENDPOINT_URL`, or else AWS."""
        if endpoint := os.environ.get("AWS_ENDPOINT_URL", "").rstrip("/"):
            # MiniStack also answers LocalStack's health check, so it is asked first.
            for emulator in (cls.MINISTACK, cls.LOCALSTACK):
                if _answers(f"{endpoint}/_{emulator}/health"):
                    return emulator
        return cls.AWS

    @property
    def emulated(self) -> bool:
        return self is not Target.AWS

    @property
    def arm(self) -> bool:
        return self is not Target.LOCALSTACK or platform.machine() in ("arm64", "aarch64")

    @property
    def python(self) -> str:
        here = f"{sys.version_info.major}.{sys.version_info.minor}"
        return here if self is Target.MINISTACK else LAMBDA_PYTHON

    @property
    def wheel_platform(self) -> str | None:
        """In uv's terms; None is this machine. Lambda's Amazon Linux 2023 has glibc 2.34."""
        if self is Target.MINISTACK:
            return None
        return f"{'aarch64' if self.arm else 'x86_64'}-manylinux_2_34"


def _answers(url: str) -> bool:
    try:
        return urllib3.request("GET", url, timeout=5, retries=False).status == 200
    except urllib3.exceptions.HTTPError:
        return False
