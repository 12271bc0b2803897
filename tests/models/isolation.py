import os

import pytest


@pytest.fixture(autouse=True)
def isolated(monkeypatch):
    """No test sees the user's keys or endpoints, and none waits long for a retry."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("NO_PROXY", f"127.0.0.1,{os.environ.get('NO_PROXY', '')}")
    monkeypatch.setattr("traceeval.models.asker._FIRST_DELAY", 0.001)
