"""The compiled probe where it was built for this interpreter, and else the same in Python."""

import contextlib
import importlib
import os
from collections.abc import Callable
from types import CodeType

from . import marks

IS_COMPILED = False
Mark: type[marks.Mark] = marks.Mark
run_script: Callable[[CodeType, dict[str, object]], object] = exec

if os.environ.pop("TRACEEVAL_PURE_PROBE", "") != "1":
    with contextlib.suppress(ImportError):
        _compiled = importlib.import_module(f"{__package__}.compiled_mark")
        IS_COMPILED, Mark, run_script = True, _compiled.Mark, _compiled.exec_at_bottom
