"""Synthesizes stacks in process, and reads their templates in plain terms."""

import json
from fnmatch import fnmatchcase
from pathlib import Path

from aws_cdk import App, Environment

from factbus.config import load_config
from factbus.infra import FactbusStack
from tests.support.deployed import write_config

ACCOUNT, REGION = "111111111111", "eu-west-1"


def base_config(folder, **sections):
    return load_config(write_config(folder, "https://consumers.example", **sections))


def new_app(folder, **context):
    return App(outdir=str(folder), context=context, auto_synth=False)


def new_stack(app, config, **options):
    return FactbusStack(app, config=config, env=Environment(account=ACCOUNT, region=REGION), **options)


def synthesize(folder, config, **options):
    app = new_app(folder)
    new_stack(app, config, **options)
    return Templates(app)


def plain(value):
    """Intrinsic functions as text: a reference reads `<LogicalId>`, with any attribute after a dot."""
    match value:
        case {"Fn::Join": [separator, pieces]}:
            return separator.join(map(plain, pieces))
        case {"Ref": "AWS::Partition"}:
            return "aws"
        case {"Fn::Sub": text}:
            return text
        case {"Ref": name}:
            return f"<{name}>"
        case {"Fn::GetAtt": [name, attribute]}:
            return f"<{name}.{attribute}>"
        case dict():
            return {key: plain(each) for key, each in value.items()}
        case list():
            return [plain(each) for each in value]
    return value


def listed(value):
    return value if isinstance(value, list) else [value]


class Templates:
    def __init__(self, app):
        self.app = app
        self.folder = Path(app.synth().directory)
        self.paths = sorted(self.folder.glob("*.template.json"))
        self.by_file = {path.name: plain(json.loads(path.read_text())) for path in self.paths}
        self.resources = {id: each for one in self.by_file.values() for id, each in one["Resources"].items()}

    def of(self, kind):
        """Properties by logical id, from every stack."""
        return {id: each["Properties"] for id, each in self.resources.items() if each["Type"] == kind}

    def named(self, kind, name_property):
        return {each.get(name_property): {"id": id, **each} for id, each in self.of(kind).items()}

    @property
    def queues(self):
        return self.named("AWS::SQS::Queue", "QueueName")

    @property
    def functions(self):
        return self.named("AWS::Lambda::Function", "FunctionName")

    def find(self, prefix):
        (id,) = (id for id in self.resources if id.startswith(prefix))
        return id

    def rights(self, function):
        return self.statements(self.find(f"FactbusFunctions{function}RoleDefaultPolicy"))

    def statements(self, id):
        return self.resources[id]["Properties"]["PolicyDocument"]["Statement"]


def allows(statements, action, resource):
    """As IAM decides, conditions aside."""
    effects = {
        statement["Effect"]
        for statement in statements
        if any(fnmatchcase(action, pattern) for pattern in listed(statement["Action"]))
        and any(fnmatchcase(resource, pattern) for pattern in listed(statement["Resource"]))
    }
    return effects == {"Allow"}


def queue_arn(suffix, stage="dev"):
    return f"arn:aws:sqs:{REGION}:{ACCOUNT}:factbus-{stage}_{suffix}"
