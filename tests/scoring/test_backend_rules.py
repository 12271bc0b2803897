"""Name rules that a backend supplies for its own language."""

import pytest

from traceeval import CallGraph, score
from traceeval.backend import NameRules, hookimpl, registry

GOLD = {"app::main": ["app::Tree::grow", "io::read"], "net::read": []}


class Paths:
    """Matches names such as `Tree::grow` by their last segments."""

    def __init__(self, nodes, aliases):
        self._spellings = {node: node for node in nodes} | aliases

    def fits(self, name):
        plain = name.removeprefix("crate::")
        return plain, {node for one, node in self._spellings.items() if f"::{one}".endswith(f"::{plain}")}

    def defines(self, identifier):
        return any(node.startswith(f"{identifier}::") for node in self._spellings)


@pytest.fixture
def install(monkeypatch):
    found = registry.Registry()
    monkeypatch.setattr(registry, "installed", lambda: found)

    def install(**fields):
        class Plugin:
            TRACEEVAL_HOOK_VERSION = 1

            @hookimpl
            def traceeval_name_rules(self):
                return NameRules(version=3, **fields)

        found.register(fields["language"], Plugin())

    return install


def test_a_matcher_reads_names_that_are_not_dotted_and_the_signature_says_so(install):
    guess = {"main": ["Tree::grow", "read", "crate::read", "println!"]}
    without = score(guess, GOLD, language="rust")
    assert (without.tp, without.fp) == (0, 4)
    assert "rules:" not in without.signature

    install(language="rust", matcher=Paths, is_library=lambda name: name.endswith("!"))
    result = score(guess, GOLD, language="rust")
    assert result.matched == {("app::main", "app::Tree::grow")}
    assert (result.fp, result.fn) == (1, 1), "`read` fits two nodes, and its spellings count once."
    assert result.set_aside == {("app::main", "println!")}
    assert "|rules:rust-3|" in result.signature
    assert score(guess, GOLD, language="rust", profile="exact").tp == 0


def test_the_gold_gives_the_language_and_the_aliases(install):
    install(language="rust", matcher=Paths)
    gold = CallGraph([("app::main", "app::f")], language="rust", aliases={"app::{closure}": "app::f"})
    assert score({"main": ["{closure}"]}, gold).f1 == 1


def test_dotted_names_need_no_matcher(install):
    guess, gold = {"main": ["Tree"]}, {"main": ["main.Tree.initialize"]}
    assert score(guess, gold, language="ruby").f1 == 0
    install(language="ruby", constructors=(".initialize",))
    assert score(guess, gold, language="ruby").f1 == 1


@pytest.mark.parametrize("language", ["python", "javascript", "java"])
def test_no_backend_changes_the_scores_of_the_cores_languages(install, language):
    install(language=language, is_library=lambda name: True)
    result = score({"main": ["invented"]}, {"main": ["main.f"]}, language=language)
    assert result.fp == 1
    assert "rules:" not in result.signature
