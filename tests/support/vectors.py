"""The public test vectors, read in place from the `shared` folder beside the checkout."""

import json
import os
from pathlib import Path

import pytest

VECTORS = Path(__file__).resolve().parents[3] / "shared" / "vectors"


def vector(name):
    """The contents of one JSON file. Call it inside a test, which is skipped, or fails in CI, without the folder."""
    if not VECTORS.is_dir():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("the test vectors in ../shared are absent")
    return json.loads((VECTORS / name).read_text())
