from importlib.metadata import EntryPoint
from types import SimpleNamespace

import pytest

from traceeval import UnavailableError
from traceeval.backend import hookimpl, registry


def plugin(version=1, **hooks):
    return type(
        "Plugin", (), {"TRACEEVAL_HOOK_VERSION": version, **{n: hookimpl(h) for n, h in hooks.items()}}
    )()


def test_broken_backends_are_reported_and_break_no_other(monkeypatch):
    monkeypatch.setattr(registry, "entry_points", lambda group: [EntryPoint("lost", "no_such_module", group)])
    found = registry.Registry()
    found.load_entry_points()
    found.register("future", plugin(2, traceeval_tracer=lambda self: SimpleNamespace(language="future")))
    found.register("typo", plugin(traceeval_tracr=lambda self: None))
    found.register("raising", plugin(traceeval_tracer=lambda self: 1 / 0))
    found.register("good", plugin(traceeval_tracer=lambda self: SimpleNamespace(language="good")))
    assert list(found.tracers) == ["good"]
    for language, words in {
        "lost": "ModuleNotFoundError",
        "future": "TRACEEVAL_HOOK_VERSION is 2",
        "typo": "traceeval_tracr",
        "raising": "ZeroDivisionError",
        "java": "add traceeval-java with `",
    }.items():
        with pytest.raises(UnavailableError, match=words):
            found.tracer(language)
