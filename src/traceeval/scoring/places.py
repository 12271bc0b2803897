"""Finds where a gold graph's nodes are in the source, for a prediction that names them by place."""

import os
from collections.abc import Iterator
from pathlib import Path

from traceeval.graph import CallGraph
from traceeval.index import Node
from traceeval.scoring.inputs import GRAPH_FILE, read_graph


def nodes_of(gold: object, given_as: object = None) -> Iterator[Node]:
    """The gold's nodes, with their files and lines if those can be had. Nothing is read until it is asked.

    `given_as` is the path or the instance that the gold was read from, if it was.
    """
    known = gold.definitions if isinstance(gold, CallGraph) else ()
    source = getattr(given_as, "folder", given_as)
    if not known and isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        if path.is_dir() or path.name == GRAPH_FILE:
            known = _in_folder(path if path.is_dir() else path.parent)
    names = read_graph(gold, "gold")[1]
    if not names.isdisjoint(node.name for node in known):
        yield from known
    else:
        yield from (Node(name, "function", "", ()) for name in sorted(names))


def _in_folder(folder: Path) -> tuple[Node, ...]:
    """The nodes of the instance, or else of the program, beside a graph file."""
    from traceeval.backend.registry import installed
    from traceeval.corpus.instance import Instance
    from traceeval.source.folder import read_program

    if index := Instance("", folder.name, folder).index:
        return index.nodes
    program, backends = read_program(folder), installed()
    return tuple(
        node
        for language, indexer in backends.indexers.items()
        if language in backends.tracers and program.sources(backends.tracers[language].suffixes)
        for node in indexer.index(program).nodes
    )
