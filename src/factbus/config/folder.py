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
    """The one given, FACTBUS_CONFIG, ./config if it holds a taxonomy, or else ~/.claude/events.

    A project that `factbus init` wrote stands for its `config` folder.
    """
    if named := folder or os.environ.get("FACTBUS_CONFIG"):
        folder = Path(named).expanduser()
        if not folder.is_dir():
            raise ConfigError(f"{folder} is not a folder; name the one that holds {FILES['categories']}")
        return _holding_taxonomy(folder, folder / "config") or folder
    home = Path.home() / ".claude" / "events"
    if found := _holding_taxonomy(Path("config"), home, home / "config"):
        return found
    raise ConfigError(
        f"no {FILES['categories']} in ./config or ~/.claude/events; "
        "go to your project's folder, pass --config or set FACTBUS_CONFIG. `factbus init .` starts a project"
    )


def _holding_taxonomy(*candidates: Path) -> Path | None:
    return next((each for each in candidates if file_of(each, "categories").exists()), None)


def file_of(folder: Path, section: str) -> Path:
    """A file may also end in .yml: passing over `settings.yml` would silently drop its settings."""
    path = folder / FILES[section]
    short = path.with_suffix(".yml")
    if short.exists() and path.exists():
        raise ConfigError(f"{folder} holds both {path.name} and {short.name}; remove one")
    return short if short.exists() else path
