"""The warden's script. Usage: `serve FD ROOT [MODULE]`, or `once MODULE PAYLOAD_FILE`."""

import marshal
import os
import resource
import sys
from importlib.util import module_from_spec, spec_from_file_location
from types import ModuleType


def load(name: str, path: str) -> ModuleType:
    """Imports a file, or a package by its `__init__.py`, under a name that no program uses."""
    spec = spec_from_file_location(name, path)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def main(mode: str, *arguments: str) -> None:
    # Under a limit on file size, Python keeps bytecode that was cut short, and every later run fails on it.
    sys.dont_write_bytecode |= resource.getrlimit(resource.RLIMIT_FSIZE)[0] != resource.RLIM_INFINITY
    if mode == "once":
        with open(arguments[1], "rb") as stream:
            payload = marshal.load(stream)
        load("_traceeval_runner", arguments[0]).run(payload)
        return
    load("_traceeval_warden", os.path.join(os.path.dirname(__file__), "__init__.py"))
    serve = __import__("_traceeval_warden.serve", fromlist=["serve"]).serve
    runner = load("_traceeval_runner", arguments[2]) if arguments[2:] else None
    # Only a forked child comes back from here, so its stack is shallow and it ends as any script does.
    payload = serve(int(arguments[0]), arguments[1])
    assert runner is not None
    runner.run(payload)


if __name__ == "__main__":
    main(*sys.argv[1:])
