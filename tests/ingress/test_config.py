import pytest

from tests.support.starter_settings import errors_in


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("{type: github}", "secret: is required"),
        ("{type: gitlab, secret: s}", "'github'"),
        ("{type: factbus, secret: s}", "list the types that it may produce"),
        ("{type: factbus, secret: s, events: [git.psh]}", "did you mean git.push?"),
        ("{type: factbus, secret: s, events: [system.*]}", "matches no type"),
        ("{type: alertmanager, secret: s, events: [git.*]}", "matches no type"),
        ("{type: github, secret: first-secret}", "is also the secret of first"),
        ("{type: github, secret: signing-key}", "is also the secret of"),
        ("{type: github, secret: s, source: factbus}", "as the stack itself"),
        ("{type: github, secret: s, severities: {p1: 5}}", "is only for type alertmanager"),
        ("{type: reports, secret: s}", "list the consumers"),
        ("{type: reports, secret: s, consumers: [nobody]}", "nobody is not a consumer"),
    ],
)
def test_a_source_that_cannot_work_is_one_error_at_its_line(tmp_path, entry, cause):
    text = f"ingress:\n  first: {{type: github, secret: first-secret}}\n  second: {entry}\n"
    [error] = errors_in(tmp_path, text)
    assert "settings.yaml:3:" in error and cause in error
