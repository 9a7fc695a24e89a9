import json
from datetime import datetime

import pytest

from factbus.cli.commands.schedules import command
from factbus.config import check_folder, load_config
from factbus.domain.config import Config
from tests.support.deployed import write_config
from tests.support.starter_settings import errors_in, with_settings


@pytest.mark.parametrize("rate", ["2h", "120m", "7200", "2 hours", "rate(120 minutes)"])
def test_a_rate_is_read_however_it_is_written(tmp_path, rate):
    config = load_config(with_settings(tmp_path, f"schedules:\n  job:\n    rate: {rate}\n"))
    assert config.settings.schedules["job"].rate == 7200
    assert Config.model_validate_json(config.to_json()) == config


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("{}", "either `cron` or `rate`"),
        ("{cron: '@daily', rate: 1h}", "either `cron` or `rate`"),
        ("{rate: 90s}", "whole minutes"),
        ("{rate: soon}", "must be a duration"),
        ("{cron: '0 25 * * *'}", "the hour has '25'"),
        ("{cron: '@daily', timezone: Europe/Berln}", "did you mean Europe/Berlin?"),
        ("{rate: 1h, event: git.push}", "is not a schedule.* event"),
        ("{rate: 1h, event: schedule.bakup}", "did you mean schedule.backup?"),
        (
            "{rate: 1h, event: schedule.backup, payload: {target: 7}}",
            "payload.target: must be of type null or string",
        ),
        ("{rate: 1h, payload: {schedule: mine}}", "is filled in at each firing"),
        ("{rate: 1h, payload: {note: " + "x" * 2048 + "}}", "the limit is 2,048"),
    ],
    ids=lambda text: text[:40],
)
def test_a_schedule_that_cannot_work_is_one_error_at_its_line(tmp_path, entry, cause):
    [error] = errors_in(tmp_path, f"schedules:\n  job: {entry}\n")
    assert "settings.yaml:2:" in error and cause in error


def test_a_cron_that_yaml_takes_for_an_alias_is_told_to_use_quotes(tmp_path):
    [error] = errors_in(tmp_path, "schedules:\n  job:\n    cron: */5 * * * *\n")
    assert "settings.yaml:3:" in error and "quote" in error


def test_the_command_shows_the_next_firings_in_the_schedules_own_zone(tmp_path, capsys):
    text = "schedules:\n  job: {cron: 15 9 * * mon, timezone: Asia/Kolkata}\n"
    command(count=2, config=with_settings(tmp_path, text), as_json=True)
    [job] = json.loads(capsys.readouterr().out)
    assert [f"{datetime.fromisoformat(at):%a %H:%M%z}" for at in job["next"]] == ["Mon 09:15+0530"] * 2


@pytest.mark.parametrize("schema", [{"type": "objekt"}, {"$ref": "other.json"}])
def test_a_broken_schema_is_reported_once_and_not_against_the_schedule(tmp_path, schema):
    taxonomy = {"schedule": {"types": {"cron_trigger": {"schemas": {1: schema}}}}}
    settings = {"schedules": {"job": {"rate": "1h"}}}
    folder = write_config(tmp_path, "", taxonomy=taxonomy, routes=[], consumers={}, settings=settings)
    [error] = check_folder(folder, {}).errors
    assert "is not a usable JSON Schema" in error.message
