"""Programs that some tests need. Without one they are skipped, but in CI they fail."""

import os
import shutil

import pytest


def lacking(reason):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def program(*names):
    """The path of the first that is installed. The first name is also that of Debian's package."""
    found = next(filter(None, map(shutil.which, names)), None)
    return found or lacking(f"needs {names[0]} on PATH: apt-get install {names[0]}")
