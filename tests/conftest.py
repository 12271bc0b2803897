import pytest


@pytest.fixture(autouse=True)
def _private_corpus_cache(tmp_path_factory, monkeypatch):
    """Unpacked zips go to the user's cache, which tests should leave alone."""
    monkeypatch.setattr(
        "traceeval.corpus.layout.user_cache", lambda _: tmp_path_factory.getbasetemp() / "cache"
    )
