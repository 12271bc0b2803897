"""The columns that repeat, for readers of the table, what an instance's files say."""

from traceeval.corpus.instance import Instance
from traceeval.corpus.parquet.columns import Row


def label_cells(instance: Instance) -> Row:
    """Returns the cells of a row that spell out an instance's graph and its main facts."""
    return {
        "content_hash": instance.content_hash,
        "nodes": list(instance.nodes),
        "edges": [{"caller": caller, "callee": callee} for caller, callee in sorted(instance.graph.edges)],
        "variant": instance.variant,
        "family": instance.family,
        "in_place": instance.in_place,
        "licence": instance.licence,
        "verified": instance.verified,
        "hardness": instance.hardness,
    }
