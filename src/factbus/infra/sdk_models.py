"""Cuts botocore's models down to what the functions use. Each cold start parses them."""

import gzip
import json
import shutil
from pathlib import Path
from typing import Any

SERVICES = frozenset({"cloudwatch", "dynamodb", "events", "lambda", "logs", "s3", "sns", "sqs", "ssm", "sts"})
"""The other 400 would triple the layer."""


def trim_models(data: Path) -> None:
    """Files keep their names, so an agent's layer with the whole SDK unpacks over them."""
    for folder in data.glob("*/"):
        if folder.name not in SERVICES:
            shutil.rmtree(folder)
    prefixes = set()
    for file in data.glob("*/*/service-2.json.gz"):
        model = json.loads(gzip.decompress(file.read_bytes()), object_hook=_undocumented)
        prefixes.add(model["metadata"]["endpointPrefix"])
        _replace(file, gzip.compress(_compact(model), mtime=0))
    file = data / "endpoints.json"
    endpoints = json.loads(file.read_bytes())
    for partition in endpoints["partitions"]:
        partition["services"] = {
            name: each for name, each in partition["services"].items() if name in prefixes
        }
    _replace(file, _compact(endpoints))


def _replace(file: Path, content: bytes) -> None:
    file.unlink()  # uv installs hard links, so writing into it would change every copy on this machine
    file.write_bytes(content)


def _undocumented(node: dict[str, Any]) -> dict[str, Any]:
    return node | {"documentation": ""} if isinstance(node.get("documentation"), str) else node


def _compact(document: object) -> bytes:
    return json.dumps(document, separators=(",", ":")).encode()
