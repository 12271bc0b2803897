"""Holds what a prompt must say about Python."""

import attrs

from traceeval.backend import PromptRules

RULES = PromptRules(
    language="python",
    title="Python",
    rules="""\
The program starts by running main.py.
Names:
- A file's top-level code is a node named by its path: `main`, `pkg.mod`, and `pkg` for pkg/__init__.py.
- A function is named by where it is written: `pkg.mod.Class.method.inner`, with no `<locals>`. Inherited \
methods keep the name of the class that defines them. Definitions with one name, such as a getter and its \
setter, are one node.
- Lambdas are numbered from 1 in source order within the module, class or function around them, even when \
assigned to a variable: `main.<lambda1>`, `main.f.<lambda2>`, `main.f.<lambda2>.<lambda1>`. One in a default \
value or a decorator belongs to the scope around the definition.
Edges:
- `C()` calls the `__new__` and `__init__` that are written in the source. A class is not a node.
- Operators, properties, `for`, `with`, `str()` and the like call the special methods behind them.
- A decorator is called by the code in which the definition stands.
- Calls in a class body, a comprehension or a generator expression belong to the function or module that \
contains it, whoever advances the generator expression.
- A generator or coroutine is called by whoever first advances it, not by whoever creates it. Tasks and \
callbacks of an event loop are called by the node that called `asyncio.run`.""",
)

RULES_IN_PLACE = attrs.evolve(
    RULES,
    rules="pytest runs the test, with the fixtures that it needs, whatever their scope.\n"
    + RULES.rules.partition("\n")[2],
)
