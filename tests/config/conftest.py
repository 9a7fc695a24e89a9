import pytest

from factbus.config import check_folder

FILES = {
    "taxonomy.yaml": """\
categories:
  agent:
    types:
      fail:
        schemas:
          1: {type: object, properties: {level: {enum: [low, high]}, stack_trace: {type: string}}}
  security:
    types:
      alert: {schemas: {1: {}}}
""",
    "routing-rules.yaml": """\
routes:
  - name: failures
    match:
      events: [agent.fail]
    to: [pager]
""",
    "workflow-registry.yaml": """\
consumers:
  pager:
    type: webhook
    url: http://127.0.0.1/page
""",
}


class Folder:
    """A small valid config, to be spoiled."""

    def __init__(self, path):
        self.path = path
        for name, text in FILES.items():
            (path / name).write_text(text, encoding="utf-8")

    def edit(self, old, new):
        [file] = [each for each in self.path.iterdir() if old in each.read_text(encoding="utf-8")]
        file.write_text(file.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
        return self

    def report(self, **environ):
        return check_folder(self.path, environ)

    def said(self, level="errors", **environ):
        return [str(each).removeprefix(f"{self.path}/") for each in getattr(self.report(**environ), level)]


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)
