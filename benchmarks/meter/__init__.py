"""Puts the same meter on factbus's functions and on the baselines'."""

import io
import json
import zipfile
from pathlib import Path


def zipped(files: dict[str, Path]) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as opened:
        for name, path in files.items():
            opened.write(path, name)
    return archive.getvalue()


class Meter:
    def __init__(self, functions, folder: Path) -> None:
        self._functions, self._folder = functions, folder
        folder.mkdir()
        content = {"ZipFile": zipped({"python/metered.py": Path(__file__).with_name("metered.py")})}
        self._layer = functions.publish_layer_version(LayerName="meter", Content=content)["LayerVersionArn"]

    def attach(self, function: str) -> None:
        now = self._functions.get_function_configuration(FunctionName=function)
        added = {"METERED_HANDLER": now["Handler"], "METERED_FOLDER": str(self._folder)}
        self._functions.update_function_configuration(
            FunctionName=function,
            Handler="metered.handler",
            Layers=[*(layer["Arn"] for layer in now["Layers"]), self._layer],
            Environment={"Variables": now["Environment"]["Variables"] | added},
        )

    def since(self, moment: float) -> list[dict]:
        """The invocations that started after it."""
        lines = (line for file in self._folder.iterdir() for line in file.read_text().splitlines())
        return [note for note in map(json.loads, lines) if note["started"] >= moment]
