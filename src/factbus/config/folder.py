"""Where the config lives."""

import os
from pathlib import Path

from factbus.config.problems import ConfigError

FILES = {
    "categories": "taxonomy.yaml",
    "routes": "routing-rules.yaml",
    "consumers": "workflow-registry.yaml",
    "settings": "settings.yaml",
}
"""By the section of the Config that each holds."""


def find_folder(folder: Path | None = None) -> Path:
    """The one given, FACTBUS_CONFIG, ./config if it holds a taxonomy, or else ~/.claude/events."""
    if named := folder or os.environ.get("FACTBUS_CONFIG"):
        folder = Path(named).expanduser()
        if not folder.is_dir():
            raise ConfigError(f"{folder} is not a folder; name the one that holds {FILES['categories']}")
        return folder
    for candidate in (Path("config"), Path.home() / ".claude" / "events"):
        if file_of(candidate, "categories").exists():
            return candidate
    raise ConfigError(
        f"no {FILES['categories']} in ./config or ~/.claude/events; "
        "pass --config, set FACTBUS_CONFIG, or run `factbus init .`"
    )


def file_of(folder: Path, section: str) -> Path:
    """A file may also end in .yml: passing over `settings.yml` would silently drop its settings."""
    path = folder / FILES[section]
    short = path.with_suffix(".yml")
    if short.exists() and path.exists():
        raise ConfigError(f"{folder} holds both {path.name} and {short.name}; remove one")
    return short if short.exists() else path
