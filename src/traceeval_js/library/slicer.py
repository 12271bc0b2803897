"""Parses a source once, and gives each driver the files that it may load."""

from collections.abc import Callable, Mapping, Sequence

import attrs

from traceeval.backend import HarnessOptions, Program, Slice, Source, Target, reasons
from traceeval.backend.reasons import SkipError
from traceeval_js.analysis.imports import runtime_imports
from traceeval_js.analysis.packages import MANIFEST, TSCONFIG
from traceeval_js.analysis.resolution import Resolver
from traceeval_js.library.closure import Closure
from traceeval_js.library.layout import Layout
from traceeval_js.library.manifests import compiler_settings, manifests_for
from traceeval_js.library.modules import Modules
from traceeval_js.library.targets import callable_functions
from traceeval_js.parsing.outline import Module, outline

SUPPORT_FILES = (MANIFEST, TSCONFIG)

_DRIVER_RULES = """\
The driver is `main.js`, a script that plain Node 20 runs from top to bottom. It is JavaScript even where \
the library is TypeScript, which is transpiled as it is loaded.
Load the library by the relative path of a file shown, starting with `./` and with its extension: \
by `require` where the files use `require` and `module.exports`, \
and by `import` where they use `import` and `export`. Only what a file exports can be reached.
A stand-in for the third-party package `name` is the CommonJS file `node_modules/name/index.js`, \
and one for `name/part` is `node_modules/name/part.js`."""


@attrs.frozen(kw_only=True)
class Files:
    """What a driver needs to run, before anything is cut."""

    library: Mapping[str, bytes]
    """With its data and settings. Empty if the driver loads none of it."""
    helpers: Mapping[str, bytes]
    requirements: tuple[str, ...]
    problems: tuple[SkipError, ...]


class JavaScriptLibrary:
    """A source's JavaScript library, which turns a driver into a program. It implements `Library`.

    `rewrite_helper` gives a test's helper without its framework.
    """

    def __init__(
        self, source: Source, options: HarnessOptions, rewrite_helper: Callable[[str], bytes] | None = None
    ) -> None:
        self.layout = Layout(source)
        self.modules = Modules(self.layout, Resolver(self.layout, options.environment), rewrite_helper)
        self._targets: list[Target] | None = None
        self._paths = {self.layout.source_path(path): path for path in self.layout.paths}

    def targets(self) -> Sequence[Target]:
        if self._targets is None:
            self._targets = [
                Target(node=name, file=self.layout.source_path(path))
                for path in self.layout.paths
                if self.layout.is_library(path) and self._can_run(path)
                for name in dict.fromkeys(callable_functions(self.modules.get(path)))
            ]
        return self._targets

    def around(self, target: Target) -> Slice:
        closure = Closure(self.modules).add_file(self._paths[target.file])
        return _as_slice(self._files(closure, closure, ()))

    def slice(self, driver: Mapping[str, bytes]) -> Slice:
        return _as_slice(self.files_for(driver))

    def files_for(self, driver: Mapping[str, bytes], test_file: Module | None = None) -> Files:
        """All the drivers of one `test_file` get the same library, so that they can form families."""
        own = [module for module in outline(Program(driver)).modules if not module.root.has_error]
        needed, whole = Closure(self.modules, driver), Closure(self.modules, driver)
        if test_file is not None:
            whole.add(test_file, self.modules.imports(test_file))
            # The drivers name those files by their paths.
            whole.links = {link: None for link in whole.links if link.importer != test_file.path}
        for module in own:
            needed.add(module, imports := runtime_imports(module))
            whole.add(module, imports)
        return self._files(needed, whole, own)

    def _files(self, needed: Closure, whole: Closure, driver: Sequence[Module]) -> Files:
        is_helper = self.layout.is_test_code
        modules = [*driver, *whole.included.values()]
        library = {path: code for path, code in self._contents(whole).items() if not is_helper(path)}
        library |= manifests_for(modules, whole.data, whole.links, self.layout)
        library |= compiler_settings(modules, whole.links, self.layout)
        return Files(
            library={} if all(map(is_helper, needed.included)) else library,
            helpers={path: code for path, code in self._contents(needed).items() if is_helper(path)},
            requirements=tuple(sorted(needed.requirements)),
            problems=tuple(needed.problems),
        )

    def _contents(self, closure: Closure) -> dict[str, bytes]:
        return {path: self.modules.content(path) for path in closure.included} | closure.data

    def _can_run(self, path: str) -> bool:
        """A driver can make up for a missing package with a stand-in, but for nothing else."""
        try:
            problems = Closure(self.modules).add_file(path).problems
        except (SkipError, RecursionError):
            return False
        return all(problem.reason == reasons.THIRD_PARTY for problem in problems)


def _as_slice(files: Files) -> Slice:
    missing = {problem.detail for problem in files.problems if problem.reason == reasons.THIRD_PARTY}
    return Slice(
        files={**files.library, **files.helpers},
        requirements=files.requirements,
        missing_imports=tuple(sorted(missing)),
        is_whole=True,
    )


class JavaScriptSlicer:
    """Reads a JavaScript library for the drivers that a model writes, and gives the rules for them."""

    language = "javascript"
    driver_rules = _DRIVER_RULES
    support_files = SUPPORT_FILES

    def read(self, source: Source, options: HarnessOptions) -> JavaScriptLibrary:
        return JavaScriptLibrary(source, options)
