import pytest
from cfnlint.api import lint

from factbus.config.checks.ingress import MOST_SOURCES
from tests.infra.synthesis import ACCOUNT, REGION, allows, base_config, listed, synthesize
from tests.infra.test_checks import LONGEST_STAGE, deployed_size, nag_findings

SOURCES = {
    "ci": {"type": "factbus", "secret": "ci-token", "events": ["test.*"], "source": "ci.example"},
    "alerts": {"type": "alertmanager", "secret": "alerts-token"},
    "done": {"type": "reports", "secret": "done-token", "consumers": ["alpha"]},
}


def with_sources(folder, sources, **options):
    return synthesize(
        folder / "out", base_config(folder / "config", settings={"ingress": sources}), **options
    )


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    return with_sources(tmp_path_factory.mktemp("ingress"), SOURCES)


def test_without_a_source_there_is_no_public_url(templates):
    assert not templates.of("AWS::Lambda::Url") and "factbus-dev_ingress" not in templates.functions


def test_anyone_may_invoke_the_function_but_only_by_its_url(opened):
    public = {p["Action"]: p for p in opened.of("AWS::Lambda::Permission").values() if p["Principal"] == "*"}
    assert public["lambda:InvokeFunctionUrl"]["FunctionUrlAuthType"] == "NONE"
    assert public["lambda:InvokeFunction"]["InvokedViaFunctionUrl"] is True


def test_the_function_knows_only_its_sources_secrets_and_speaks_only_as_them(opened):
    rights, secrets = opened.rights("ingress"), f"arn:aws:ssm:{REGION}:{ACCOUNT}:parameter/factbus/dev"
    assert allows(rights, "ssm:GetParameter", f"{secrets}/ci-token")
    assert not allows(rights, "ssm:GetParameter", f"{secrets}/signing-key")
    [put] = (each for each in rights if each["Action"] == "events:PutEvents")
    assert put["Condition"] == {"ForAllValues:StringEquals": {"events:source": ["alerts", "ci.example"]}}


def test_the_function_can_read_no_fact_and_change_no_config(opened):
    rows = {
        (action, "Facts" in each["Resource"]): each.get("Condition", {}).get("ForAllValues:StringLike")
        for each in opened.rights("ingress")
        for action in listed(each["Action"])
        if action.startswith("dynamodb:")
    }
    assert rows == {
        ("dynamodb:GetItem", False): None,
        ("dynamodb:UpdateItem", False): {"dynamodb:LeadingKeys": ["C#*"]},
        ("dynamodb:GetItem", True): {"dynamodb:LeadingKeys": ["D#*#*"]},
        ("dynamodb:PartiQLUpdate", True): {"dynamodb:LeadingKeys": ["D#*#*"]},
    }


def test_an_operator_may_look_up_the_url(opened):
    function = f"<{opened.functions['factbus-dev_ingress']['id']}.Arn>"
    assert allows(
        opened.statements(opened.find("FactbusPoliciesOperator")), "lambda:GetFunctionUrlConfig", function
    )


def test_cfn_lint_and_cdk_nag_find_nothing(opened):
    assert [str(found) for path in opened.paths for found in lint(path.read_text(), regions=[REGION])] == []
    assert nag_findings(opened) == []


@pytest.mark.slow
def test_the_most_sources_with_the_longest_names_fit_the_functions_policy(tmp_path):
    sources = {
        f"s{n}": {**SOURCES["ci"], "secret": f"{n}".ljust(128, "x"), "source": f"{n}".ljust(64, "x")}
        for n in range(MOST_SOURCES - 1)
    }
    rights = with_sources(tmp_path, sources | {"done": SOURCES["done"]}, stage=LONGEST_STAGE).rights(
        "ingress"
    )
    assert deployed_size(rights) <= 10_240
