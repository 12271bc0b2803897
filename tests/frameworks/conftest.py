"""These tests run in an environment of their own, which `make test-all` makes."""

import pytest

from tests.training.families import write_families


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_families(tmp_path / "corpus")
