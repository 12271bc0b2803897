"""The first kind of question: the call graph."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence

from traceeval.corpus.instance import Instance
from traceeval.corpus.record import Item
from traceeval.graph import CallGraph, Edge
from traceeval.models.reasoning import escape_marks
from traceeval.questions.kind import Gold, Parsed, QuestionKind, Witnessed
from traceeval.questions.parsing import parse_reply
from traceeval.scoring import score


class Graph(QuestionKind):
    """Asks which nodes call which."""

    name = "graph"
    has_items = False
    measure = "F1"
    unanswered = "no edges"
    task = "call graph"
    layout = (
        "one JSON object that maps each caller to the list of nodes it calls, such as "
        '{"caller": ["callee", "another"]}. Spell every name exactly as in the list of nodes. '
        "Leave out a node only if it calls none."
    )

    def ask(self, items: Sequence[Item]) -> str:
        return "For each node, which nodes does it call in this run?"

    def write(self, gold: Gold) -> str:
        callees = defaultdict(list)
        for caller, callee in sorted(gold.graph.edges):
            callees[caller].append(callee)
        return escape_marks(json.dumps(callees, ensure_ascii=False))

    def parse(self, reply: str, nodes: Sequence[str], items: Sequence[Item]) -> Parsed | None:
        return parse_reply(reply, nodes)

    def score(self, parsed: Parsed, gold: Gold, profile: str) -> float:
        return score(parsed, gold.graph, profile=profile).f1

    def walk(self, gold: Gold, run: Witnessed) -> str:
        """Lists a run's edges as steps of reasoning. An edge is seen once, so returns and repeats are not
        told.
        """
        edges, order = run.edges, "in the order in which each first happens"
        if edges is None:
            edges, order = _from_the_test(gold.graph), "from the test downwards"
        if not edges:
            return "The run makes no call from one node to another."
        steps = (
            f"{number}. {caller} calls {'itself' if callee == caller else callee}"
            for number, (caller, callee) in enumerate(edges, 1)
        )
        return "\n".join([f"The calls, {order}:", *steps])

    def read_source(self, instance: Instance, edges: Collection[Edge]) -> Parsed:
        return tuple(sorted(edges))


def _from_the_test(graph: CallGraph) -> list[Edge]:
    """A recording has no order of calls, so each edge comes once its caller has been reached."""
    import networkx  # Slow to import, and only this needs it.

    calls = graph.to_networkx()
    starts = sorted(calls, key=lambda node: calls.in_degree(node) > 0)
    return list(networkx.edge_dfs(calls, starts))
