"""The workflows that factbus ships, in the form that n8n imports."""

from pathlib import Path

from factbus.errors import FactbusError

FOLDER = Path(__file__).parent / "workflows"


def write_templates(folder: Path) -> list[Path]:
    """Replaces no file that differs: it may hold someone's edits."""
    contents = {folder / each.name: each.read_bytes() for each in sorted(FOLDER.glob("*.json"))}
    for path, content in contents.items():
        if path.exists() and path.read_bytes() != content:
            raise FactbusError(f"{path} exists and differs: remove it, or name another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in contents.items():
        path.write_bytes(content)
    return list(contents)
