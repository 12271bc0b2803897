"""Makes the items of instances from their call logs."""

from collections.abc import Collection, Mapping, Sequence
from itertools import zip_longest

import attrs

from traceeval.call_log import CallLog
from traceeval.corpus.record import Items
from traceeval.index import ProgramIndex
from traceeval.questions.calls import Calls
from traceeval.questions.reading import imagined_run
from traceeval.questions.registry import item_kinds


def items_from_logs(
    logs: Sequence[CallLog], library: Collection[str], indexes: Sequence[ProgramIndex] = ()
) -> list[Items]:
    """The items of every kind, for each log. The logs are those of one family, or there is just one.

    Only nodes of the `library` are asked about. The same logs always give the same items. With an index
    for each log, nothing is asked that could be read off the source, as much of a short run can.
    """
    family = [
        Calls(log, Calls(imagined_run(index, log.edges(), library)) if index else None)
        for log, index in zip_longest(logs, indexes)
    ]
    chosen = {name: kind.choose(family, frozenset(library)) for name, kind in item_kinds().items()}
    return [{name: chosen[name][member] for name in chosen} for member in range(len(family))]


def no_items() -> Items:
    """What is stored for a run that is not repeatable, so that it is not traced again."""
    return dict.fromkeys(item_kinds(), ())


def first_wrong_item(items: Items, log: CallLog) -> str:
    """A sentence on the first stored item that has another answer in this log. Empty if none has."""
    calls = Calls(log)
    for name, kind in item_kinds().items():
        for item in items.get(name, ()):
            if (found := kind.answer_if_made(calls, item)) != item.answer:
                stored = f"Its {name} item about {item.node} has the answer {item.answer}"
                return f"{stored}, and the run gave {found}."
    return ""


def renamed_items(items: Items, node_map: Mapping[str, str], log: CallLog) -> Items:
    """An original's questions about its renamed copy, with the answers that the copy's own log gives."""
    calls = Calls(log)
    renamed = {}
    for name, kind in item_kinds().items():
        asked = [attrs.evolve(item, node=node_map[item.node]) for item in items.get(name, ())]
        answered = [attrs.evolve(item, answer=kind.answer_if_made(calls, item)) for item in asked]
        renamed[name] = [item for item in answered if item.answer is not None]
    return renamed
