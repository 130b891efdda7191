"""What a test does when a server, the browser or the real recordings are absent."""

import os
import shutil

import pytest


def lacking(reason):
    """Skip on a developer's machine; fail in CI, where nothing may be skipped."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(*names, also_in=()):
    """The path of the first of these programs that is installed."""
    path = os.pathsep.join([os.environ["PATH"], "/usr/sbin", *map(str, also_in)])
    for name in names:
        if found := shutil.which(name, path=path):
            return found
    return lacking(f"{names[0]} is not installed")
