"""Hands generated content to CDK, which takes assets only as files."""

import hashlib
from pathlib import Path

from aws_cdk import Stage
from constructs import Construct


def staged(scope: Construct, content: bytes, suffix: str) -> str:
    """Named by content, as CDK remembers an asset's hash by its path."""
    stage = Stage.of(scope)
    assert stage is not None, "every construct belongs to an App"
    path = Path(stage.asset_outdir, f"factbus.{hashlib.sha256(content).hexdigest()[:16]}{suffix}").resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return str(path)
