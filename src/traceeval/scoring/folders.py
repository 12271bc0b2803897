"""Pairs a folder of predicted graphs, such as a static analyser's output, with a corpus."""

from collections.abc import Iterator
from pathlib import Path
from unicodedata import normalize

from traceeval.common.languages import KNOWN_BACKENDS, canonical_language
from traceeval.common.textfiles import StrPath
from traceeval.corpus.corpus import Corpus, load
from traceeval.corpus.instance import Instance
from traceeval.corpus.layout import Layout, subfolders
from traceeval.errors import InputError
from traceeval.graph import CallGraph
from traceeval.graph_formats import DOT_SUFFIXES
from traceeval.scoring.stored import GRAPH_FILE, nodes_of
from traceeval.source.folder import is_clutter

_SUFFIXES = (".json", *DOT_SUFFIXES)
_NO_GRAPHS = ("splits.json", "run.json")


def open_gold(path: StrPath, language: str | None) -> Corpus:
    """Opens the corpus that a folder of predictions is scored against.

    `language` is that of instances which lie in a folder of any other name, such as `gold/<id>/`.
    """
    if Path(path).suffix.lower() in _SUFFIXES or (Path(path) / GRAPH_FILE).is_file():
        raise InputError(f"{path} is one graph, and the prediction is a folder of them; give a corpus.")
    corpus = load(path)
    folders = corpus.layout.languages
    if language and len(folders) == 1 and not any(known.language in folders for known in KNOWN_BACKENDS):
        (folder,) = folders.values()
        if not any(instance.verified for instance in corpus[:1]):
            return Corpus(corpus.path, Layout(corpus.layout.root, {canonical_language(language): folder}))
    return corpus


class Predictions:
    """Finds each instance's predicted graph, at `[<language>/]<id>.json` or
    `[<language>/]<id>/callgraph.json`.
    """

    def __init__(self, folder: Path, corpus: Corpus) -> None:
        """Give the whole corpus, so that files of another split are not taken for strays."""
        self.files: dict[str, Path] = {}
        """By the key of their instance."""
        self.strays: list[Path] = []
        """Files for which the corpus has no instance."""
        known = {normalize("NFC", instance.key): instance.key for instance in corpus}
        languages = list(corpus.languages)
        homes = [(folder, languages)]
        for name in sorted(subfolders(folder)):
            if canonical_language(name) in languages:
                homes.append((folder / name, [canonical_language(name)]))
        for home, candidates in homes:
            for id, file in _graph_files(home):
                keys = (normalize("NFC", f"{language}/{id.strip()}") for language in candidates)
                self._add(file, [known[key] for key in keys if key in known])
        anywhere = (path for path in folder.rglob("*") if _is_graph_file(path, folder))
        if not self.files and (stray := next(anywhere, None)):
            raise InputError(
                f"No file in {folder} belongs to an instance of {corpus.path} ({stray} is one); "
                "name them <language>/<id>.json or <language>/<id>/callgraph.json."
            )

    def _add(self, file: Path, keys: list[str]) -> None:
        if len(keys) > 1:
            raise InputError(f"{file} could be for {' or '.join(keys)}; put it in its language's folder.")
        if not keys:
            self.strays.append(file)
        elif (other := self.files.setdefault(keys[0], file)) != file:
            raise InputError(f"{other} and {file} are both for {keys[0]}; remove one.")

    def graph_for(self, instance: Instance) -> CallGraph | None:
        """The instance's prediction, or None if it has no file."""
        file = self.files.get(instance.key)
        return CallGraph.load(file, nodes_of(instance.graph, instance)) if file else None


def _is_graph_file(path: Path, home: Path) -> bool:
    hidden = any(part.startswith(".") or is_clutter(part) for part in path.relative_to(home).parts)
    return path.suffix.lower() in _SUFFIXES and not hidden and path.name not in _NO_GRAPHS and path.is_file()


def _graph_files(home: Path) -> Iterator[tuple[str, Path]]:
    for path in sorted(home.iterdir()):
        if _is_graph_file(path, home):
            yield path.stem, path
        elif _is_graph_file(path / GRAPH_FILE, home):
            yield path.name, path / GRAPH_FILE
