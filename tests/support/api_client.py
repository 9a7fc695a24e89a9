"""Calls the API over HTTP: on loopback, or signed and through a deployed stack's gateway."""

from typing import Any, NamedTuple
from urllib.parse import quote, urlencode, urlsplit

import urllib3
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest

from factbus.domain import jsontext


class Answered(NamedTuple):
    status: int
    text: str
    headers: Any

    @property
    def json(self):
        return jsontext.loads(self.text)


class ApiClient:
    def __init__(self, url):
        self.url = url

    def request(self, method, path, body=None, headers=None):
        url, headers = self._prepare(method, path, body, headers or {})
        response = urllib3.request(method, url, body=body, headers=headers, retries=False, timeout=60)
        return Answered(response.status, response.data.decode(), response.headers)

    def get(self, path, expect=200, **query):
        encoded = f"?{urlencode(query, quote_via=quote)}" if query else ""
        return _checked(self.request("GET", f"/api/{path}{encoded}"), expect)

    def post(self, path, expect=200, **body):
        headers = {"Content-Type": "application/json"}
        return _checked(self.request("POST", f"/api/{path}", jsontext.dumps(body), headers), expect)

    def _prepare(self, method, path, body, headers):
        return self.url + path, headers


class GatewayClient(ApiClient):
    def __init__(self, deployed):
        [found] = deployed.clients["cloudformation"].describe_stacks(StackName=deployed.names.bus)["Stacks"]
        super().__init__(
            next(each["OutputValue"] for each in found["Outputs"] if each["OutputKey"] == "ApiUrl")
        )
        self._emulator = deployed.env.get("AWS_ENDPOINT_URL")
        region = deployed.clients["cloudformation"].meta.region_name
        self._signer = SigV4Auth(deployed.deployment.session.get_credentials(), "execute-api", region)

    def _prepare(self, method, path, body, headers):
        """An emulator has no DNS: it tells its APIs apart by the Host header."""
        request = AWSRequest(method, self.url + path, {**headers, "Host": urlsplit(self.url).netloc}, body)
        self._signer.add_auth(request)
        return (self._emulator or self.url) + path, dict(request.headers)


def _checked(answer, status):
    assert answer.status == status, answer.text
    return answer.json
