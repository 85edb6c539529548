"""The conda-forge environments that tools/packages/conda*.txt list."""
import os
import unittest

from tests.support import harness

FOLDER = (harness.ROOT / os.environ.get("REFLAME_CONDA", "build/conda")).resolve()


def need(environment, *parts):
    """A path in an environment, as in need("go-new", "bin/go"). Skips the test without it."""
    path = FOLDER.joinpath(environment, *parts)
    if not path.exists():
        raise unittest.SkipTest(f"conda-forge's {environment} is not installed")
    return path
