"""The API's IAM auth, which no emulator enforces."""

from tests.infra.synthesis import ACCOUNT, REGION, allows

PAYLOADS_AND_CHANGES = (
    *("GET/api/event", "GET/api/events", "GET/api/traces", "GET/api/incidents", "GET/api/incident"),
    *("GET/api/dead-letters", "GET/api/dead-letters/evt_1", "GET/api/health/../event"),
    *("POST/api/dead-letters/replay", "POST/api/dead-letters/discard", "POST/api/consumers/alpha/pause"),
)


def may_call(templates, output, call):
    policy = templates.by_file["factbus-dev.template.json"]["Outputs"][output]["Value"].strip("<>")
    api = templates.find("FactbusApiGateway")
    arn = f"arn:aws:execute-api:{REGION}:{ACCOUNT}:<{api}>/$default/{call}"
    return allows(templates.statements(policy), "execute-api:Invoke", arn)


def test_every_route_needs_iam(templates):
    assert {each["AuthorizationType"] for each in templates.of("AWS::ApiGatewayV2::Route").values()} == {
        "AWS_IAM"
    }
    assert "ApiUrl" in templates.by_file["factbus-dev.template.json"]["Outputs"]


def test_the_health_policy_reads_health_and_neither_payloads_nor_replays(templates):
    assert may_call(templates, "ApiHealthPolicyArn", "GET/api/health")
    assert may_call(templates, "ApiHealthPolicyArn", "GET/api/registry")
    assert [call for call in PAYLOADS_AND_CHANGES if may_call(templates, "ApiHealthPolicyArn", call)] == []


def test_the_stronger_policy_opens_everything(templates):
    calls = ("GET/api/health", *PAYLOADS_AND_CHANGES)
    assert all(may_call(templates, "ApiOperatorPolicyArn", call) for call in calls)


def test_only_its_own_gateway_may_invoke_the_function_and_it_reads_no_secret(templates):
    function = templates.functions["factbus-dev_api"]
    permissions = templates.of("AWS::Lambda::Permission").values()
    [permission] = (each for each in permissions if function["id"] in each["FunctionName"])
    assert f"<{templates.find('FactbusApiGateway')}>" in permission["SourceArn"]
    assert "ssm:" not in str(templates.rights("api"))
    assert function["Timeout"] < 30
