"""The script that stands in for `python -m pytest`. Its argument is a JSON file that says what to do."""

import importlib
import json
import os
import sys
from types import ModuleType

_PACKAGE = "_traceeval_runner"


def main(plan_path: str) -> int:
    with open(plan_path, "rb") as stream:
        plan = json.load(stream)
    # An empty package over the shim's folder, whose own `__init__` would prepare for programs.
    package = sys.modules[_PACKAGE] = ModuleType(_PACKAGE)
    package.__path__ = [os.path.dirname(os.path.dirname(os.path.abspath(__file__)))]
    private_builtins = importlib.import_module(f"{_PACKAGE}.isolation").private_builtins
    with private_builtins(_PACKAGE):
        tracing = importlib.import_module(f"{_PACKAGE}.suite.tracing").Tracing(plan)
    sys.path[0] = os.getcwd()
    tracing.install()
    import pytest

    with private_builtins(_PACKAGE):
        plugin = importlib.import_module(f"{_PACKAGE}.suite.plugin").Plugin(plan, tracing)
    sys.argv[:] = [os.path.join(os.path.dirname(pytest.__file__), "__main__.py"), *plan["arguments"]]
    return int(pytest.main(plugins=[plugin]))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
