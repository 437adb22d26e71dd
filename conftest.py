import os
from pathlib import Path

import pytest

SPEECH = Path(os.environ.get("FASTSPK_SPEECH", Path(__file__).resolve().parents[1] / "shared" / "speech"))


@pytest.fixture(scope="session")
def speech():
    """The folder of real speech. Without it a test skips, except in CI, where it fails."""
    if not SPEECH.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no real speech at {SPEECH}")
    return SPEECH
