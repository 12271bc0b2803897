"""One source, parsed once and cut for any number of drivers."""

from collections.abc import Callable, Mapping, Sequence

import attrs

from traceeval.backend import HarnessOptions, Slice, Source, Target, count_lines, reasons
from traceeval.backend.reasons import SkipError
from traceeval_js.resolution import Resolver
from traceeval_js.shapes import has_module_syntax
from traceeval_js.slicing.layout import Layout
from traceeval_js.slicing.manifests import MANIFEST, manifests_for
from traceeval_js.slicing.modules import Modules
from traceeval_js.slicing.reach import Problem, Reach
from traceeval_js.slicing.targets import callable_units
from traceeval_js.slicing.units import Unit
from traceeval_js.slicing.uses import Uses, uses_of
from traceeval_js.syntax import JAVASCRIPT_SUFFIXES, parse

_DRIVER_RULES = """\
The driver is `main.js`, a script that plain Node 20 runs from top to bottom.
Load the library by the relative path of a file shown, starting with `./` and with its extension: \
by `require` where the files use `require` and `module.exports`, \
and by `import` where they use `import` and `export`. Only what a file exports can be reached.
A stand-in for the third-party package `name` is the CommonJS file `node_modules/name/index.js`, \
and one for `name/part` is `node_modules/name/part.js`."""


@attrs.frozen(kw_only=True)
class Cut:
    library: Mapping[str, bytes]
    support: Mapping[str, bytes]
    """Test helpers, data and manifests."""
    requirements: tuple[str, ...]
    problems: tuple[Problem, ...]


class JavaScriptLibrary:
    def __init__(
        self, source: Source, options: HarnessOptions, rewrite_helper: Callable[[str], bytes] | None = None
    ) -> None:
        self.layout = Layout(source)
        self.modules = Modules(self.layout, Resolver(self.layout, options.environment), rewrite_helper)
        self._max_lines = options.max_lines
        self._targets: dict[Target, list[Unit]] | None = None

    def targets(self) -> Sequence[Target]:
        return list(self._target_units())

    def around(self, target: Target) -> Slice:
        return _as_slice(self._cut(self._reach_of(self._target_units()[target]), {}, 0, fill=False))

    def slice(self, driver: Mapping[str, bytes]) -> Slice:
        return _as_slice(self.cut(driver))

    def cut(self, driver: Mapping[str, bytes]) -> Cut:
        reach = Reach(self.modules, driver)
        is_esm = {}
        for path, content in sorted(driver.items()):
            if path.endswith(JAVASCRIPT_SUFFIXES) and not path.startswith("node_modules/"):
                root = parse(content)
                is_esm[path] = has_module_syntax(root)
                if not root.has_error:  # Otherwise the run reports the error, in Node's words.
                    reach.add_driver(path, uses_of(root))
        return self._cut(reach, is_esm, count_lines(driver), fill=not reach.problems)

    def _cut(self, reach: Reach, driver_is_esm: Mapping[str, bool], taken: int, *, fill: bool) -> Cut:
        manifests = self._manifests(reach, driver_is_esm)
        room = self._max_lines - taken - len(manifests)
        comments = reach.lines(comments=True) <= room
        files = self._render(reach, comments) | manifests
        if fill and reach.code_lines < room:
            reach.fill(room, comments=comments)
            filled = self._render(reach, comments) | self._manifests(reach, driver_is_esm)
            if taken + count_lines(filled) <= self._max_lines:
                files = filled
        library = {
            path: content
            for path, content in files.items()
            if path in reach.included and not self.layout.is_test_code(path)
        }
        return Cut(
            library=library,
            support={path: content for path, content in files.items() if path not in library},
            requirements=tuple(sorted(reach.requirements)),
            problems=tuple(reach.problems),
        )

    def _render(self, reach: Reach, comments: bool) -> dict[str, bytes]:
        modules = {
            path: module.render(reach.kept, comments=comments) for path, module in reach.included.items()
        }
        return modules | reach.data

    def _manifests(self, reach: Reach, driver_is_esm: Mapping[str, bool]) -> dict[str, bytes]:
        is_esm = {path: self.modules.is_esm(path) for path in reach.included}
        return manifests_for(
            {**is_esm, **dict.fromkeys(reach.data, False), **driver_is_esm}, reach.links, self.layout
        )

    def _target_units(self) -> dict[Target, list[Unit]]:
        if self._targets is None:
            targets: dict[Target, list[Unit]] = {}
            for path in filter(self.layout.is_library, self.layout.paths):
                try:
                    found = list(callable_units(self.modules.get(path), self.layout.read(path)))
                except (SkipError, RecursionError):
                    continue
                for name, unit in found:
                    targets.setdefault(Target(node=name, file=self.layout.source_path(path)), []).append(unit)
            self._targets = {target: units for target, units in targets.items() if self._can_run(units)}
        return self._targets

    def _can_run(self, units: list[Unit]) -> bool:
        """A driver can make up for a missing package with a stand-in, but for nothing else."""
        return all(problem.reason == reasons.THIRD_PARTY for problem in self._reach_of(units).problems)

    def _reach_of(self, units: list[Unit]) -> Reach:
        """The units, what holds them, and the exports through which a driver gets at them."""
        reach = Reach(self.modules, ())
        for innermost in units:
            chain = [innermost]
            while parent := chain[-1].parent:
                chain.append(parent)
            reach.add_units(reversed(chain))
            names = {name for unit in chain for keys in unit.triggers for _, name in keys}
            reach.add_driver("", Uses(properties=names))
        return reach


def _as_slice(cut: Cut) -> Slice:
    missing = {problem.detail for problem in cut.problems if problem.reason == reasons.THIRD_PARTY}
    return Slice(
        files={**cut.library, **cut.support},
        requirements=cut.requirements,
        missing_imports=tuple(sorted(missing)),
    )


class JavaScriptSlicer:
    language = "javascript"
    driver_rules = _DRIVER_RULES
    support_files = (MANIFEST,)

    def read(self, source: Source, options: HarnessOptions) -> JavaScriptLibrary:
        return JavaScriptLibrary(source, options)
