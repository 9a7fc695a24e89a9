"""The least that the job could cost: the two POSTs, with nothing validated or recorded."""

import json
import os

import urllib3

http = urllib3.PoolManager()


def handler(event: dict, context: object) -> None:
    for record in event["Records"]:
        detail = json.loads(record["body"])["detail"]
        for url in os.environ["URLS"].split():
            http.request("POST", url, json=detail, timeout=10)
    print("batch")  # the emulator idles after an invocation that logs nothing
