"""The starter taxonomy with given settings and nothing else, checked as `factbus check` would."""

from factbus.config import check_folder
from factbus.shipped import shipped
from tests.support.deployed import write_config


def with_settings(folder, text):
    write_config(folder, "", shipped("config"), routes=[], consumers={})
    (folder / "settings.yaml").write_text(text, encoding="utf-8")
    return folder


def errors_in(folder, text):
    return [str(each) for each in check_folder(with_settings(folder, text), {}).errors]
