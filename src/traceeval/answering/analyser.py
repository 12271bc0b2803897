"""A static analyser in a model's place: `command:...`."""

import contextlib
import json
from collections.abc import Generator
from typing import Any

import attrs

from traceeval import graph_formats
from traceeval.answering.options import Options
from traceeval.answering.records import Answer, Answered, Failure
from traceeval.common.parallel import ordered_map
from traceeval.common.progress import progress
from traceeval.corpus.corpus import Corpus
from traceeval.corpus.instance import Instance
from traceeval.errors import InputError
from traceeval.graph import CallGraph
from traceeval.models import Ending, Reply, ReplyStore
from traceeval.models.command import OutsideCommand
from traceeval.models.records import digest
from traceeval.scoring.stored import nodes_of

_LONGEST_KEPT = 2000
"""How much is stored of an output that is no graph."""


class Analyser:
    """Runs a command on each instance of a corpus, and reads the graph that it writes."""

    def __init__(self, line: str, corpus: Corpus, options: Options) -> None:
        if options.samples > 1 or options.replies:
            raise InputError("A command is run once on each instance; leave out samples and replies.")
        self._corpus = corpus
        self._jobs = options.jobs or 1
        self._command = OutsideCommand(
            line,
            timeout=options.settings.timeout,
            readable=options.readable,
            hidden=corpus.layout.root,
            confine=options.confine,
        )
        self.name = f"command:{line}"
        self.identity: dict[str, Any] = self._command.identity | {"confined": options.confine}
        self.notes = [] if options.confine else ["The command ran unconfined, so it could read the gold."]

    def answers(self, store: ReplyStore | None) -> Generator[Answered, None, None]:
        """Each instance's answer, in order. What `store` has is reused, but a crash is tried again."""
        key = digest(self.identity)

        def answered(instance: Instance) -> Answered:
            request = digest([instance.key, instance.content_hash])
            reply = store.get(key, request) if store else None
            if reply is None or not reply.ending.answered:
                reply = self._analyse(instance)
                if store:
                    store.add(key, request, reply)
            return Answered.of(instance, (_answer(reply),))

        each = ordered_map(answered, self._corpus, self._jobs)
        with contextlib.closing(self._command), contextlib.closing(each):
            yield from progress(each, "Analysing", total=len(self._corpus))

    def _analyse(self, instance: Instance) -> Reply:
        """The reply holds the graph in our own layout, as a tool's can be very large."""
        reply = self._command.run(instance.program, list(instance.texts), instance.language)
        if not reply.text.strip():
            return reply
        try:
            parsed = graph_formats.read(reply.text, "Its output", nodes_of(instance.graph, instance))
            graph = CallGraph.from_dict(parsed, place="Its output")
        except InputError as error:
            return attrs.evolve(reply, text=reply.text[:_LONGEST_KEPT], detail=str(error))
        return attrs.evolve(reply, text=json.dumps(graph.to_dict()))


def _answer(reply: Reply) -> Answer:
    answer = Answer(text=reply.text, detail=reply.detail, seconds=reply.seconds)
    if reply.ending is Ending.ERROR:
        return attrs.evolve(answer, failure=Failure.ERROR)
    if reply.detail:
        return attrs.evolve(answer, failure=Failure.UNREADABLE)
    if not reply.text.strip():
        detail = "It wrote no graph; have it print one, or write one to {output}."
        return attrs.evolve(answer, failure=Failure.EMPTY, detail=detail)
    return attrs.evolve(answer, parsed=tuple(sorted(CallGraph.from_dict(json.loads(reply.text)).edges)))
