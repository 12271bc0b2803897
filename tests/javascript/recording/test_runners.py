"""The same tests under runners, transpilers and package managers that are installed from the registry."""

import json
import subprocess

import pytest

import traceeval
from tests.javascript.recording.support import (
    LIBRARY,
    NAMES,
    brief,
    by_title,
    check_alone,
    check_chance,
    check_together,
    project,
    scenario,
    spelt,
    through_gate,
)
from tests.support import command, write
from traceeval.backend import SuiteTest

pytestmark = pytest.mark.heavy

ALL = ("beforeAll", "afterAll")
JEST = {"jest": "29.7.0", "@babel/preset-env": "7.26.0"}
VITEST = {"vitest": "3.2.4", "vite": "6.3.5"}
FROM_VITEST = "import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';"
TO_ES5 = {".babelrc": '{"presets": ["@babel/preset-env"]}'}
CASES = {
    "jest through babel": ("jest --coverage", JEST, scenario(hooks=ALL, is_esm=True) | TO_ES5),
    "jest with jasmine": ("jest --env=node", {"jest": "24.9.0"}, scenario(hooks=ALL)),
    "old jest through Babel 6": (
        "jest --env=node",
        {"jest": "20.0.4", "babel-plugin-transform-es2015-modules-commonjs": "6.26.2"},
        scenario(hooks=ALL, is_esm=True) | {".babelrc": '{"plugins": ["transform-es2015-modules-commonjs"]}'},
    ),
    "vitest": ("vitest", VITEST, scenario(head=FROM_VITEST, hooks=ALL, is_esm=True, suffix="ts")),
    "mocha": ("mocha --parallel --bail", {"mocha": "11.1.0"}, scenario()),
    "old mocha": ("mocha", {"mocha": "3.5.3"}, scenario()),
}


@pytest.mark.parametrize("case", CASES)
def test_every_runner_gives_the_same_graphs(tmp_path, case):
    script, dependencies, files = CASES[case]
    recording = traceeval.record(project(tmp_path, files, script, dependencies))
    check_together(recording)
    check_alone(tmp_path, recording)
    check_chance(tmp_path)


def test_an_early_mocha_that_notes_no_file_on_its_tests(tmp_path):
    code = "describe('group', () => describe('inner', () => it('one', function check() { a(); })));"
    files = {"lib.js": "exports.a = function a() {};"}
    files |= {f"test/{name}.js": f"const {{ a }} = require('../lib');{code}" for name in "xy"}
    recording = traceeval.record(project(tmp_path, files, "mocha", {"mocha": "1.4.3"}), isolate=True)
    assert {id: brief(test.edges) for id, test in recording.tests.items()} == {
        f"test/{name}.js::group > inner > one": spelt("check: a") for name in "xy"
    }


@pytest.mark.parametrize("runner", ["jest", "vitest"])
def test_mocks_snapshots_tables_and_fake_timers(tmp_path, runner):
    code = """
        import { scale, later } from '../src/toy';
        import { other } from '../src/other';
        vi.mock('../src/other', () => ({ other: function fake() { return 7; } }));
        it('mock', function mocked() { expect(other()).toMatchInlineSnapshot(`7`); });
        it.each([[1, { a: 'x' }]])('row', function row(n, _) { expect(scale(n, 1)).toBe(n); });
        it('timers', function timed() { vi.useFakeTimers(); setTimeout(later, 1e6); vi.runAllTimers(); });
    """
    files = {
        "src/toy.js": f"{LIBRARY}export {NAMES};",
        "src/other.js": "export function other() {}",
        "test/a.test.js": code.replace("vi.", "jest.") if runner == "jest" else FROM_VITEST + code,
        "test/b.test.js": FROM_VITEST * (runner == "vitest")
        + "import { open } from '../src/toy'; it.concurrent('x', async function x() { open(); });"
        + "it.concurrent('y', async () => {});",
        "test/c.test.js": "import 'not-installed';",
    }
    folder = project(tmp_path, files | TO_ES5, runner, JEST if runner == "jest" else VITEST)
    recording = traceeval.record(folder)
    tests = by_title(recording)
    verdicts = dict.fromkeys(("mock", "row", "timers"), "passed") | dict.fromkeys("xy", "untraced")
    assert {title: test.verdict for title, test in tests.items()} == verdicts, str(recording)
    assert brief(tests["mock"].edges) == spelt("mocked: fake")
    assert ("timed", "later") in brief(tests["timers"].edges)
    assert [problem.file for problem in recording.problems] == ["test/c.test.js"]
    (row,) = through_gate(folder, [SuiteTest("test/a.test.js::row", "test/a.test.js")])
    assert row.parameters == "1, { a: 'x' }"
    alone = by_title(traceeval.record(folder, isolate=True, tests="::x"))["x"]
    assert brief(alone.edges) == spelt("x: open")


def test_ts_jest_does_not_check_the_probes_types(tmp_path):
    files = {
        "tsconfig.json": '{"compilerOptions": {"strict": true, "target": "es2016", "module": "commonjs"}}',
        "src/shape.ts": """
            function half(x: number): number { return x / 2; }
            class Base { constructor(protected name: string) {} }
            export class Shape extends Base {
              middle = half(4);
              constructor(public side: number) { super('shape'); }
              async area(): Promise<number> { return half(await Promise.resolve(this.side)); }
            }
        """,
        "test/shape.test.ts": """
            import { Shape } from '../src/shape';
            it('area', async function check() { expect(await new Shape(4).area()).toBe(2); });
        """,
    }
    dependencies = {"jest": "29.7.0", "ts-jest": "29.2.5", "typescript": "5.0.4", "@types/jest": "29.5.14"}
    folder = project(tmp_path, files, "jest --preset ts-jest", dependencies)
    (seen,) = through_gate(folder, [SuiteTest("test/shape.test.ts::area", "test/shape.test.ts")])
    assert brief(seen.edges) == spelt("check: constructor area; constructor: constructor half; area: half")


def test_tape_in_an_environment_that_lacks_a_dependency_and_is_set_up_again(tmp_path, monkeypatch):
    code = f"""
        const test = require('tape'), {NAMES} = require('../src/toy');
        test('one', (t) => t.test('in', function inner(t) {{ t.end(); lookup('a'); }}));
        test('throws', () => {{ throw new Error('no'); }});
        test('fails', function fails(t) {{ t.equal(lookup('a'), 2); t.end(); }});
        test('two', function two(t) {{ scale(lookup('a')); t.end(); }});
    """
    files = {"src/toy.js": scenario()["src/toy.js"], "test/a.js": code}
    folder = project(tmp_path / "toy", files, "tape 'test/*.js'", {"tape": "^4.17", "is-number": "99.0.0"})
    recording = traceeval.record(folder)
    tests = by_title(recording)
    assert [test.verdict for test in tests.values()] == ["passed", "crashed", "failed", "passed"]
    assert brief(tests["one"].edges) == spelt("inner: lookup; lookup: build")
    assert recording.summary()["missing"] == ["is-number (the registry does not have it)"]
    corpus = traceeval.build(folder, tmp_path / "corpus", in_place=True, jobs=1)
    assert len(corpus) > 0
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    result = command("verify", tmp_path / "corpus")
    assert result.exit_code == 0, result.output


@pytest.mark.parametrize("manager", ["npm@11", "pnpm@10", "yarn@1", "@yarnpkg/cli-dist@4"])
def test_a_workspace_is_installed_by_its_lock_file_with_scripts_off(tmp_path, manager):
    sibling = "workspace:*" if manager in ("pnpm@10", "@yarnpkg/cli-dist@4") else "*"
    app = {"name": "app", "version": "1.0.0", "scripts": {"test": "node --test"}}
    files = {
        "package.json": json.dumps({"private": True, "workspaces": ["packages/*"]}),
        "packages/lib/package.json": '{"name": "toy-lib", "version": "1.0.0"}',
        "packages/lib/index.js": "exports.a = function a() {};",
        "packages/app/package.json": json.dumps(app | {"dependencies": {"toy-lib": sibling, "ms": "2.1.1"}}),
        "packages/app/a.test.js": "require('ms');\n"
        "require('node:test')('t', function t() { require('toy-lib').a(); });",
    } | ({"pnpm-workspace.yaml": "packages: ['packages/*']"} if "pnpm" in manager else {})
    folder = write(tmp_path / "toy", files)
    name = "yarn" if "yarn" in manager else manager.partition("@")[0]
    registry = subprocess.check_output(["npm", "config", "get", "registry"], text=True).strip()
    (folder / "yarn.lock").touch() if name == "yarn" else None
    install = f"YARN_NPM_REGISTRY_SERVER={registry} YARN_ENABLE_IMMUTABLE_INSTALLS=false {name} install"
    subprocess.run(["npx", "--yes", "-p", manager, "-c", install], cwd=folder, check=True)
    # The range now allows a later release than the locked one, and a script would fail.
    for path in (folder / "packages/app/package.json", *folder.glob("*lock*")):
        text = path.read_text()
        for before, after in (('"ms": "', '"ms": "^'), ("specifier: 2", "specifier: ^2")):
            text = text.replace(before, after)
        path.write_text(text.replace("\nms@2", "\nms@^2").replace('\n"ms@npm:2', '\n"ms@npm:^2'))
    manifest = json.loads(files["package.json"]) | {"scripts": {"postinstall": "exit 1"}}
    (folder / "package.json").write_text(json.dumps(manifest))
    for leftover in folder.glob(".pnp.*"):
        leftover.unlink()
    recording = traceeval.record(folder)
    (suite,), (test,) = recording.suites, recording.tests.values()
    assert (suite.facts.dependencies, suite.facts.missing) == (("ms@2.1.1",), ())
    assert test.edges == (("packages.app.a.test.t", "packages.lib.index.a"),)
