"""Kinds of question: what is asked about a run, how a reply is read, and how it is scored.

A plug-in adds one by subclassing `ItemKind`; docs/questions.md has an example.
"""

from traceeval.corpus.record import Item
from traceeval.questions.calls import Calls
from traceeval.questions.item_kind import ItemKind

__all__ = ["Calls", "Item", "ItemKind"]
