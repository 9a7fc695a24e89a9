"""Each HTTP source has its secret, and its URL answers and turns away a caller without one."""

from collections.abc import Iterator
from http import HTTPStatus

from factbus.delivery.http import Http, NoReplyError
from factbus.ingress.sources import SourceAddress, source_addresses
from factbus.operations.doctor import Diagnosis, Exam


def check(exam: Exam) -> Iterator[Diagnosis]:
    http = Http()
    for source in source_addresses(exam.stack, exam.live.config):
        if source.secret_is_set:
            yield _knock(http, source, exam.patience)
        else:
            advice = f"run `factbus secret generate {source.secret}`"
            yield Diagnosis(
                "error", f"{source.name} refuses every request, as its secret is not set: {advice}"
            )


def _knock(http: Http, source: SourceAddress, patience: float) -> Diagnosis:
    try:
        status = http.request("POST", source.url, timeout=patience, headers={}, body=b"").status
    except NoReplyError as failure:
        return Diagnosis(
            "error", f"{source.name} cannot be reached ({failure}): check this machine's network"
        )
    if status == HTTPStatus.UNAUTHORIZED:
        return Diagnosis("ok", f"{source.name} answers at {source.url}, and asks for its secret")
    advice = "read the ingress function's log, and check that the account allows public function URLs"
    return Diagnosis("error", f"{source.name} answers {status} and not 401 without its secret: {advice}")
