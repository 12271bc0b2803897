import textwrap

from tests.python.converting.helpers import CALC, as_named, outcomes
from traceeval.backend import reasons
from traceeval_python.converting import skipping

RAISES = ">>> add(1, 'x')\nTraceback (most recent call last):\n  ...\n"
# Each is a session with `?`, then what makes it right and what makes it wrong.
SESSIONS = [
    (">>> add(1, 2)\n?", "3", "4"),
    (">>> add(1, 2)?", "\n3", ""),
    (">>> x = add(1, 2)\n>>> str(x)\n?", "'3'", "3"),
    (">>> add(1, 2)\n3\n>>> _ + 1\n?", "4", "3"),
    (">>> for n in 1, 2:\n...     add(n, n)\n2\n?", "4", "5"),
    (">>> x = ?\n>>> print('B')\nB", "add(1, 2)", "shout('a')"),
    (">>> print(add(1, 2), end='\\n\\n1')\n3\n<BLANKLINE>\n?", "1", "2"),
    (">>> [add(1, 2), 4, 5]\n[?, ...]", "3", "4"),
    (">>> [add(1, 2), 4]  # doctest: +NORMALIZE_WHITESPACE\n[3,\n   ?]", "4", "5"),
    (RAISES + "TypeError: not a number: ?", "x", "y"),
    (RAISES + "?: not a number: x", "TypeError", "KeyError"),
    (RAISES.replace("'x'", "?") + "TypeError: ...", "'x'", "1"),
    (RAISES.replace("'x')", "'x')  # doctest: +IGNORE_EXCEPTION_DETAIL") + "?: any", "TypeError", "KeyError"),
]


def test_output_is_compared(tmp_path):
    text = CALC
    for number, (session, *values) in enumerate(SESSIONS):
        for kind, value in zip(("right", "wrong"), values, strict=True):
            filled = session.replace("?", value)
            text += f'def f{number}_{kind}():\n r"""\n{textwrap.indent(filled, " ")}\n """\n'
    results = outcomes(tmp_path, {"calc.py": text})
    assert len(results) == 2 * len(SESSIONS)
    assert results == as_named(results)


def test_text_files_give_a_program_for_each_run_of_examples(tmp_path):
    files = {
        "calc.py": CALC,
        "README.md": "\ufeff# Calc\r\n```python\r\n>>> calc.add(1, 2)\r\n3\r\n```\r\n".encode(),
        "docs/guide.rst": """
            >>> from math import *; from calc import *
            >>> numbers = [1]
            >>> unrelated = 1 / 0

            Then:

                >>> numbers.append(add(1, 1))

            And so:

                >>> add(*numbers)
                3

            But not:

                >>> add(*numbers)
                4
        """,
    }
    assert outcomes(tmp_path, files) == {
        "doctest line 3": "passes",
        "doctest line 1": reasons.NO_LIBRARY_CODE,
        "doctest line 7": "passes",
        "doctest line 11": "passes",
        "doctest line 16": "fails",
    }


def test_project_settings_and_skips(tmp_path):
    files = {
        "calc.py": CALC,
        "setup.cfg": "[tool:pytest]\ndoctest_optionflags = NORMALIZE_WHITESPACE\n",
        "conftest.py": "import calc\ndef names(doctest_namespace): doctest_namespace['plus'] = calc.add",
        "a.txt": ">>> [plus(1, 2), 4]\n[3,     4]\n\nor\n\n>>> plus(1, 2)  # doctest: +SKIP\n4\n",
        "b.txt": "  >>> plus(1, 2)\n 3\n",
    }
    assert outcomes(tmp_path, files) == {
        "doctest line 1": "passes",
        "doctest line 6": reasons.MARKED_SKIP,
        "doctest": skipping.BAD_DOCTEST,
    }
