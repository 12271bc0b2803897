"""What a run holds: one `RunInfo`, and one `Answered` for each instance."""

import enum
from typing import TYPE_CHECKING, Any, Self

import attrs

from traceeval.common.shapes import ADDED_LATER, Count, stored_whole, structured
from traceeval.corpus.record import Item
from traceeval.graph import CallGraph, Edge
from traceeval.version import __version__

if TYPE_CHECKING:
    from traceeval.corpus.instance import Instance
    from traceeval.questions.kind import QuestionKind


class Failure(enum.StrEnum):
    """Why there is no usable reply. Each scores as no edges, or with every item wrong."""

    ERROR = "error"
    """The request failed for good."""
    EMPTY = "empty"
    UNREADABLE = "unreadable"
    TRUNCATED = "truncated"
    """Cut off at the token limit."""
    TOO_LONG = "too_long"
    """The prompt does not fit the model."""
    MISSING = "missing"
    """Never asked, as the budget ran out, or absent from the replies or results that were read."""


_SCORED_BY_RELEASE = (Failure.UNREADABLE, Failure.TRUNCATED)


@stored_whole
@attrs.frozen(kw_only=True)
class Answer:
    """One sample's answer for one instance."""

    sample: Count = 0
    parsed: tuple[Edge, ...] = ()
    """What could be read, even of a reply that was cut off. Score `edges`."""
    given: tuple[Any, ...] = attrs.field(default=(), metadata=ADDED_LATER)
    """In place of `parsed` for a question that has items: the answer to each, or None."""
    failure: Failure | None = None
    detail: str = ""
    """The error behind a failure."""
    text: str = ""
    """The raw reply."""
    input_tokens: Count = 0
    output_tokens: Count = 0
    seconds: float = 0.0

    @classmethod
    def saying(cls, kind: "QuestionKind", parsed: tuple[Any, ...], **fields: Any) -> Self:
        """An answer with what the kind's parser or baseline gave."""
        return cls(given=parsed, **fields) if kind.has_items else cls(parsed=parsed, **fields)

    @property
    def said(self) -> tuple[Any, ...]:
        """What a kind of question scores: nothing, if there was no usable reply."""
        return () if self.failure else self.given or self.parsed

    @property
    def edges(self) -> tuple[Edge, ...]:
        """The prediction, with names as the model wrote them."""
        return () if self.failure else self.parsed

    @property
    def release_edges(self) -> tuple[Edge, ...] | None:
        """The prediction as the paper's release would score it, or None where it keeps no record."""
        recorded = self.failure is None or (self.failure in _SCORED_BY_RELEASE and self.text.strip())
        return self.parsed if recorded else None


@attrs.frozen(kw_only=True)
class Answered:
    """An instance with its answers, and enough of it to score them without the corpus."""

    language: str
    id: str
    content_hash: str
    repository: str
    verified: bool
    variant: str | None = None
    """`renamed`, `twin` or `longer`, and None for an original."""
    rung: int | None = None
    call_count: int | None = None
    dialect: str | None = None
    family: str | None = None
    library_nodes: tuple[str, ...] = ()
    """Kept only for a member of a family, whose contested edges lie between them."""
    gold: CallGraph
    """With its language and aliases."""
    items: tuple[Item, ...] = ()
    """What was asked, if the question has items."""
    answers: tuple[Answer, ...]
    """One for each sample, in order."""

    @property
    def key(self) -> str:
        return f"{self.language}/{self.id}"

    @property
    def family_key(self) -> str | None:
        return family_key(self.language, self.family, self.variant)

    @classmethod
    def of(
        cls,
        instance: "Instance",
        answers: tuple[Answer, ...],
        protocol: str = "default",
        items: tuple[Item, ...] = (),
    ) -> Self:
        gold = instance.graph
        if protocol == "paper":  # Its prompt lists only the gold's own nodes, so no others can be meant.
            aliases = {name: node for name, node in gold.aliases.items() if name != node}
            gold = CallGraph(gold.edges, gold.nodes, language=gold.language, aliases=aliases)
        return cls(
            language=instance.language,
            id=instance.id,
            content_hash=instance.content_hash,
            repository=instance.repository,
            verified=instance.verified,
            variant=instance.variant,
            rung=instance.rung,
            call_count=instance.call_count,
            dialect=instance.dialect,
            family=instance.family,
            library_nodes=tuple(sorted(instance.library_nodes or ())) if instance.family else (),
            gold=gold,
            items=items,
            answers=answers,
        )

    def to_json(self) -> dict[str, Any]:
        gold = self.gold
        return attrs.asdict(self, recurse=False) | {
            "gold": gold.to_dict(),
            "aliases": gold.aliases,
            "library_nodes": list(self.library_nodes),
            "items": [attrs.asdict(item) for item in self.items],
            "answers": [attrs.asdict(answer, recurse=False) for answer in self.answers],
        }

    @classmethod
    def from_json(cls, stored: Any, place: str = "The answer", fix: str = "evaluate again") -> Self:
        """Reads what `to_json` gave. An error names the `place` and the `fix`."""
        label = structured(stored, _Label, place, fix)
        edges = frozenset([(caller, callee) for caller, callees in label.gold.items() for callee in callees])
        gold = CallGraph(edges, label.gold, language=label.language, aliases=label.aliases)
        return structured(stored | {"gold": gold}, cls, place, fix)


def family_key(language: str, family: str | None, variant: str | None) -> str | None:
    """`language/family`. A variant has none, as it would count its original's edges again."""
    return f"{language}/{family}" if family and not variant else None


@attrs.frozen
class _Label:
    """The fields of a stored `Answered` that make up its gold."""

    language: str
    gold: dict[str, list[str]]
    aliases: dict[str, str]


@stored_whole
@attrs.frozen(kw_only=True)
class RunInfo:
    """Who was asked, how, and about what."""

    model: str
    """As the user named it: `openai:gpt-5`."""
    identity: dict[str, Any] = attrs.Factory(dict)
    """What tells this model from others of its name: endpoint, weights."""
    settings: dict[str, Any] = attrs.Factory(dict)
    """As asked for."""
    sent: list[dict[str, Any]] = attrs.Factory(list)
    """The parameters that the replies were really made with, each distinct set once."""
    question: str = attrs.field(default="graph", metadata=ADDED_LATER)
    """The kind of question."""
    protocol: str = "default"
    """`default` or `paper`."""
    prompt: dict[str, Any] = attrs.Factory(dict)
    """The prompt's version and options. Empty for a baseline."""
    profile: str = "resolved"
    """The score profile that the run was made with."""
    tools: bool = attrs.field(default=False, metadata=ADDED_LATER)
    """Whether the model could use tools, as the user declared."""
    samples: Count = 1
    corpus: str = ""
    """The corpus's absolute path when the run was made."""
    corpus_hash: str = ""
    """Of the instances that were asked about: equal for two runs on the same instances."""
    split: str | None = None
    selection: dict[str, Any] = attrs.Factory(dict)
    """The other filters that chose the instances."""
    instances: Count = 0
    seconds: float = 0.0
    """How long the command that finished the run took."""
    notes: list[str] = attrs.Factory(list)
    """Sentences to show beside the scores."""
    version: str = __version__
