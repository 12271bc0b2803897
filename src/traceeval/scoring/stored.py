"""Reads a graph that `score` is given by its path, and finds where its nodes are in the source.

Recordings, instances and backends are imported only when a path leads to one.
"""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from traceeval.common.textfiles import StrPath
from traceeval.errors import InputError
from traceeval.graph import CallGraph
from traceeval.index import Node
from traceeval.scoring.inputs import read_graph

GRAPH_FILE = "callgraph.json"

_RECORDING_FILE = "recording.json"


def loaded(graph: object, nodes: Iterable[Node] = ()) -> object:
    """The graph of a trace or recording, or at a path: a file, or a program's or recording's folder.

    `nodes` are as for `CallGraph.load`.
    """
    if not isinstance(graph, (str, os.PathLike)):
        own = getattr(graph, "graph", None)
        return own if isinstance(own, CallGraph) else graph
    if is_folder_of_graphs(graph):
        raise InputError(f"{graph} is a folder with no {GRAPH_FILE}; give two graph files or two folders.")
    path = os.path.expanduser(graph)
    file = os.path.join(path, GRAPH_FILE) if os.path.isdir(path) else path
    stored = CallGraph.load(file, nodes)
    folder, name = os.path.split(file)
    if name != GRAPH_FILE or not os.path.isfile(os.path.join(folder, _RECORDING_FILE)):
        return stored
    from traceeval.recording.recording import Recording

    # The recording's own graph also knows its language, aliases and places.
    recorded = Recording.load(folder).graph
    return recorded if recorded == stored else stored


def is_folder_of_graphs(path: StrPath) -> bool:
    """Says whether a path is a folder of many graphs, and not one program's folder with its own graph."""
    path = os.path.expanduser(path)
    return os.path.isdir(path) and not os.path.isfile(os.path.join(path, GRAPH_FILE))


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
