"""The region that the AWS environment and config file choose."""

import botocore.session


def configured_region(profile: str | None) -> str | None:
    region = botocore.session.Session(profile=profile).get_config_variable("region")
    return str(region) if region else None
