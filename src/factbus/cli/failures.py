"""Turns the failures that a user can mend into one line that says how."""

from botocore import exceptions as aws


def explain_failure(error: Exception) -> str | None:
    """None for a fault in factbus itself, which keeps its traceback."""
    match error:
        case aws.NoCredentialsError() | aws.PartialCredentialsError():
            return "no AWS credentials: set AWS_PROFILE, or load the env file that `factbus dev` writes"
        case aws.NoRegionError():
            return "no AWS region: set AWS_DEFAULT_REGION, or load the env file that `factbus dev` writes"
        case aws.ConnectionError():
            return f"cannot reach AWS ({error}): check the network, or start `factbus dev`"
        case aws.ProfileNotFound():
            return f"{error}: set AWS_PROFILE to one that `aws configure list-profiles` shows, or unset it"
        case aws.ClientError():
            return f"AWS refused: {error}"
        case aws.BotoCoreError():
            return f"cannot call AWS: {error}"
        case OSError(filename=str(filename)):
            return f"{filename}: {error.strerror}"
    return None
