"""All that a prompt may know of an instance."""

from collections.abc import Iterable, Mapping

import attrs

from traceeval.common.markup import code_fence
from traceeval.corpus.record import Item
from traceeval.questions.kind import QuestionKind


@attrs.frozen(kw_only=True)
class Question:
    """What a prompt is written from: an instance's source, nodes and items, and none of its answers."""

    kind: QuestionKind
    items: tuple[Item, ...]
    """Without their answers."""
    language: str
    title: str
    """The language as people write it."""
    rules: str
    """The language's own naming rules and corners. Empty where they are not known."""
    texts: Mapping[str, str]
    nodes: tuple[str, ...]
    """In the order that numbers them."""
    runtime: str = ""
    """Its name and version. Empty where that is not known."""
    version: int = 1
    """Of the wording to ask it in. The first names neither the runtime nor stubs."""
    in_place: bool = False
    """Whether the texts are an excerpt of a project, with one of its tests."""


def fenced_files(texts: Iterable[tuple[str, str]], language: str) -> str:
    """Each file whole, under its path, in a fence longer than any that it holds."""
    blocks = []
    for path, text in texts:
        fence = code_fence(text)
        ending = "" if not text or text.endswith("\n") else "\n"
        blocks.append(f"File {path}\n{fence}{language}\n{text}{ending}{fence}")
    return "\n\n".join(blocks)
