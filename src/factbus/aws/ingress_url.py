"""Finds the address of a stack's ingress function."""

from urllib.parse import urlsplit

from botocore.exceptions import ClientError

from factbus.aws.clients import Clients, error_code
from factbus.domain.names import Names
from factbus.errors import FactbusError


def ingress_url(clients: Clients, names: Names) -> str:
    """It ends in a slash, and a source's name follows."""
    functions = clients["lambda"]
    try:
        url = str(functions.get_function_url_config(FunctionName=names.resource("ingress"))["FunctionUrl"])
    except ClientError as error:
        if error_code(error) != "ResourceNotFoundException":
            raise
        raise FactbusError(
            f"{names.bus} has no ingress URL: deploy it with a source under `ingress:`"
        ) from None
    endpoint, host = functions.meta.endpoint_url, urlsplit(url).hostname or ""
    if endpoint.startswith("http://") and host.endswith(".on.aws"):
        # MiniStack hands out a name in AWS's domain, and serves it by this path.
        return f"{endpoint.rstrip('/')}/_aws/lambda-url/{host.partition('.')[0]}/"
    return url
