"""How a project's runner, and its own code, are found from its files."""

import json

import pytest

from tests.support import write
from traceeval.backend.sources import open_source
from traceeval_js.recording.projects import Repository
from traceeval_js.recording.runners import command_line
from traceeval_js.recording.scripts import Invocation, find_invocation


@pytest.mark.parametrize(
    ("scripts", "expected"),
    [
        ({"test": "pnpm lint && vitest run", "lint": "eslint ."}, Invocation("vitest", ("vitest", "run"))),
        ({"test": 'cross-env A="b c" jest unit'}, Invocation("jest", ("jest", "unit"), ('A="b c"',))),
        ({"test": "yarn jest --ci"}, Invocation("jest", ("jest", "--ci"))),
        ({"test": "npm run jest", "jest": "jest"}, Invocation("jest", ("jest",))),
        ({"test": "run-s test:*", "test:a": "tsc", "test:b": "mocha"}, Invocation("mocha", ("mocha",))),
        ({"test": "react-scripts test"}, Invocation("jest", ("react-scripts", "test"))),
        ({"test": "istanbul cover _mocha -- -R dot"}, Invocation("mocha", ("_mocha", "-R", "dot"))),
        ({"test": "nyc --require reg mocha a"}, Invocation("mocha", ("mocha", "--require", "reg", "a"))),
        (
            {"test": "node --experimental-vm-modules node_modules/jest/bin/jest.js"},
            Invocation("jest", ("node", "--experimental-vm-modules", "node_modules/jest/bin/jest.js")),
        ),
        (
            {"test": "tape -r esm 'test/**/*.js' | tap-spec"},
            Invocation("tape", ("tape", "-r", "esm"), patterns=("test/**/*.js",)),
        ),
        (
            {"test": "c8 tsx --test --test-reporter dot 'test/!(_*).ts' 2>&1"},
            Invocation("node:test", ("node", "--import", "tsx"), patterns=("test/!(_*).ts",)),
        ),
        ({"test": "sh run"}, Invocation("node:test", ("node",), ('ALL="a.js b.js"',), ("a.js", "b.js"))),
        ({"test": "node build.js && node test.js"}, Invocation("node", ("node",), patterns=("test.js",))),
        (
            {"test": "nyc --require reg npm run inner", "inner": "mocha a"},
            Invocation("mocha", ("mocha", "a", "--require", "reg")),
        ),
        ({"test": "npm test"}, None),
        ({"test": "ava", "test:e2e": "jest"}, None),
        ({"test": ["jest"]}, None),
    ],
)
def test_the_runner_is_found_behind_what_starts_it(scripts, expected):
    files = {"run": '#!/bin/sh\nALL="a.js b.js"\nif true; then\n  node --test $ALL\nfi\n'}
    assert find_invocation(scripts, lambda path: files.get(path, "")) == expected


@pytest.mark.parametrize(
    "files", [{".nycrc": '{"require": "reg"}'}, {"package.json": '{"nyc": {"require": ["reg"]}}'}]
)
def test_what_the_settings_of_nyc_load_first_is_loaded_without_it(files):
    found = find_invocation({"test": "nyc mocha a"}, lambda path: files.get(path, ""))
    assert found.words == ("mocha", "--require", "reg", "a")


def test_watching_coverage_and_workers_are_dropped_and_the_rest_is_kept():
    words = ("jest", "--coverage", "-w", "4", "--watchAll=true", "--coverageProvider=v8", "'a b'")
    line = command_line(Invocation("jest", words, ("TZ=Asia/Tokyo",)), ["it's"])
    assert line.startswith("export TZ=Asia/Tokyo; ")
    assert line.endswith("""exec jest --coverageProvider=v8 'a b' 'it'"'"'s'""")


def test_a_workspace_has_a_suite_for_each_package_with_tests(tmp_path):
    manifests = {
        "": {
            "workspaces": ["packages/*"],
            "scripts": {"test": "turbo test"},
            "devDependencies": {"jest": "1"},
        },
        "packages/a/": {"scripts": {"test": "jest"}},
        "packages/b/": {"scripts": {"test": "vitest"}},
        "packages/b/test/fixtures/app/": {"scripts": {"test": "mocha"}},
        "examples/app/": {"scripts": {"test": "mocha"}},
    }
    write(tmp_path, {f"{folder}package.json": json.dumps(one) for folder, one in manifests.items()})
    with open_source(tmp_path) as source:
        found = [(one.folder, one.root, one.invocation.runner) for one in Repository(source).projects(None)]
    assert found == [("packages/a", "", "jest"), ("packages/b", "", "vitest")]


def test_built_output_configuration_and_vendored_files_are_not_the_projects_code(tmp_path):
    own = ["build/make.js", "src/a.ts", "src/app.config.ts", "test/a.js"]
    others = ["dist/a.js", "lib/a.js", "out/a.js", "a.min.js", "vendor/b.js", "jest.config.js", "src/a.d.ts"]
    files = dict.fromkeys(own + others, "") | {
        "package.json": '{"scripts": {"build": "babel src -d lib"}}',
        "tsconfig.json": '{"compilerOptions": {"outDir": "./out"}}',
        "src/a.js": "f();\n//# sourceMappingURL=a.js.map\n",
    }
    with open_source(write(tmp_path, files)) as source:
        assert list(filter(Repository(source).is_code, source.paths)) == own
