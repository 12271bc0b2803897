"""The kinds of question that there are: ours, and those that plug-ins add."""

from traceeval.backend.registry import installed
from traceeval.errors import InputError
from traceeval.questions.count import Count
from traceeval.questions.graph import Graph
from traceeval.questions.item_kind import ItemKind
from traceeval.questions.kind import QuestionKind
from traceeval.questions.sequences import Chain, Order

DEFAULT_KIND = Graph()
_OURS = {kind.name: kind for kind in (DEFAULT_KIND, Count(), Order(), Chain())}


def kinds() -> dict[str, QuestionKind]:
    """Every kind by its name. A plug-in cannot replace one of ours."""
    added = installed().hook_results("traceeval_question_kind")
    return _OURS | {kind.name: kind for kind in added if kind.name not in _OURS}


def item_kinds() -> dict[str, ItemKind]:
    """The kinds whose items are stored with an instance."""
    return {name: kind for name, kind in kinds().items() if isinstance(kind, ItemKind)}


def is_ours(kind: QuestionKind) -> bool:
    """Whether it comes with traceeval, and not from a plug-in."""
    return _OURS.get(kind.name) is kind


def kind_named(name: str) -> QuestionKind:
    """The kind that `--question` names. Plug-ins are loaded only for a name that is not ours."""
    if kind := _OURS.get(name.strip().lower()) or kinds().get(name.strip()):
        return kind
    raise InputError(
        f"There is no question {name!r}; use {', '.join(kinds())}, or install the plug-in that adds it."
    )
