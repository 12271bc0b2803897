"""Finds the installed backends, once, and hands out what they provide."""

import functools
import threading
from collections.abc import Mapping
from importlib.metadata import entry_points
from typing import Any

import pluggy

from traceeval.backend import hookspecs
from traceeval.backend.names import NameRules
from traceeval.backend.outline import Cutter
from traceeval.backend.protocols import (
    HarnessGenerator,
    Indexer,
    Rewriter,
    Slicer,
    SourceFetcher,
    StaticBaseline,
    Tracer,
)
from traceeval.backend.records import PromptRules
from traceeval.backend.suites import Recorder
from traceeval.common.languages import KNOWN_BACKENDS
from traceeval.errors import UnavailableError
from traceeval.version import __version__


class Registry:
    """The installed plug-ins, and the objects that their hooks provide, by language or scheme."""

    def __init__(self) -> None:
        self.problems: dict[str, str] = {}
        """Plug-ins that could not be used, each with why."""
        self.releases: dict[str, str] = {"traceeval": __version__}
        """The version of the core and of each installed plug-in, on which a build's verdicts depend."""
        self._manager = pluggy.PluginManager("traceeval")
        self._manager.add_hookspecs(hookspecs)
        self._results: dict[str, list[Any]] = {}
        self._lock = threading.RLock()

    def load_entry_points(self) -> None:
        for entry in sorted(entry_points(group="traceeval"), key=lambda entry: entry.name):
            if entry.dist:
                self.releases[entry.name] = entry.dist.version
            try:
                self.register(entry.name, entry.load())
            except Exception as error:
                self.problems[entry.name] = f"it failed to load ({type(error).__name__}: {error})"

    def register(self, name: str, plugin: object) -> None:
        version = getattr(plugin, "TRACEEVAL_HOOK_VERSION", None)
        if version != hookspecs.HOOK_VERSION:
            self.problems[name] = (
                f"its TRACEEVAL_HOOK_VERSION is {version}, and this traceeval has {hookspecs.HOOK_VERSION}"
            )
            return
        try:
            self._manager.register(plugin, name)
            self._manager.check_pending()
        except pluggy.PluginValidationError as error:
            self._manager.unregister(name=name)
            self.problems[name] = f"it has a wrong hook ({error})"
        self._results.clear()

    def hook_results(self, hook: str) -> list[Any]:
        """What each plug-in hands over through a hook. One that raises is noted and left out."""
        with self._lock:
            if hook not in self._results:
                results = []
                for implementation in getattr(self._manager.hook, hook).get_hookimpls():
                    try:
                        results.append(implementation.function())
                    except Exception as error:
                        self.problems[implementation.plugin_name] = (
                            f"its {hook} failed ({type(error).__name__}: {error})"
                        )
                self._results[hook] = [result for result in results if result is not None]
            return self._results[hook]

    def load_everything(self) -> None:
        """Calls every hook, so that `problems` is complete."""
        for hook in vars(self._manager.hook):
            self.hook_results(hook)

    def _by_language(self, hook: str) -> dict[str, Any]:
        return {result.language: result for result in self.hook_results(hook)}

    @property
    def tracers(self) -> Mapping[str, Tracer]:
        return self._by_language("traceeval_tracer")

    @property
    def generators(self) -> list[HarnessGenerator]:
        return self.hook_results("traceeval_harness_generator")

    @property
    def recorders(self) -> Mapping[str, Recorder]:
        return self._by_language("traceeval_recorder")

    @property
    def cutters(self) -> Mapping[str, Cutter]:
        return self._by_language("traceeval_cutter")

    @property
    def fetchers(self) -> Mapping[str, SourceFetcher]:
        return {fetcher.scheme: fetcher for fetcher in self.hook_results("traceeval_source_fetcher")}

    @property
    def indexers(self) -> Mapping[str, Indexer]:
        return self._by_language("traceeval_indexer")

    @property
    def slicers(self) -> Mapping[str, Slicer]:
        return self._by_language("traceeval_slicer")

    @property
    def prompt_rules(self) -> Mapping[str, PromptRules]:
        return self._by_language("traceeval_prompt_rules")

    @property
    def name_rules(self) -> Mapping[str, NameRules]:
        return self._by_language("traceeval_name_rules")

    @property
    def static_baselines(self) -> Mapping[str, StaticBaseline]:
        return self._by_language("traceeval_static_baseline")

    @property
    def rewriters(self) -> Mapping[str, Rewriter]:
        return self._by_language("traceeval_rewriter")

    def tracer(self, language: str) -> Tracer:
        if tracer := self.tracers.get(language):
            return tracer
        raise self.missing(language)

    def missing(self, language: str) -> UnavailableError:
        """The error for a language whose backend is absent or broken."""
        if problem := self.problems.get(language):
            return UnavailableError(f"The {language} backend cannot be used: {problem}; upgrade it.")
        fixes = {known.language: known.how_to_add for known in KNOWN_BACKENDS}
        fix = fixes.get(language, "install the package that provides it")
        return UnavailableError(f"No backend for {language} is installed; {fix}.")


@functools.cache
def installed() -> Registry:
    """Returns this process's registry. The plug-ins are loaded on the first call."""
    registry = Registry()
    registry.load_entry_points()
    return registry
