"""Holds what a prompt must say about JavaScript."""

import attrs

from traceeval.backend import PromptRules

RULES = PromptRules(
    language="javascript",
    title="JavaScript",
    rules="""\
The program starts by running main.js, main.mjs or main.cjs with Node.js.
Names:
- A file's top-level code is a node named by its path: `main`, and `lib.index` for lib/index.js.
- A function is named by the functions and classes that it is written in: `main.f.inner`, `main.C.m`, \
`main.C.constructor`, `main.C.#q`, `main.C[Symbol.iterator]`. Definitions with one name, such as a getter \
and its setter, are one node.
- A function, class or object literal takes the name that it is assigned to: `const o = { m() {} }` gives \
`main.o.m`, and `a.b = () => {}` gives `main.a.b`. `prototype` and a leading `this`, `exports` or \
`module.exports` are dropped. A function's own name replaces the last part. An unnamed `export default` or \
`module.exports =` function is `default`. An object literal with no name adds nothing to its members' names.
- Any other is numbered in source order within the module, class or function around it: `main.f.<arrow2>`, \
`main.<function1>`, `main.<class1>`. Arrows, unnamed function expressions and unnamed classes are counted \
separately, and those that were assigned to a name count too, unless their body is left out.
Edges:
- `new C()` calls the nearest constructor that is written in the source. A class is not a node.
- Getters, setters, iterators, proxy traps and `toString` or `valueOf` are called by the code that sets \
them off.
- Callbacks of timers and promises, and a `then` that `await` runs, have no caller. A promise's executor \
and an emitter's listeners are called at once, by the code that creates or emits.
- A generator is called by whoever first advances it, not by whoever creates it.
- Calls in default parameters belong to their function, and calls in instance fields to the class's \
constructor, or to the code that runs `new` if it declares none. Calls in static fields and static blocks \
belong to the code around the class.""",
    dialect_rules="""\
It is transpiled without checking types, and a program may start from main.ts, main.mts, main.cts, main.tsx \
or main.jsx. Names and calls are those of the source as shown: whatever a transpiler adds is see-through.
- Types, overload signatures and abstract or declared members are no nodes. Casts change no name.
- A namespace adds its name, `main.N.f`, and its statements are top-level code.
- A decorator is called by the code around its class.
- `<Part/>` does not call `Part`. The function that renders it does.""",
)

RULES_IN_PLACE = attrs.evolve(
    RULES,
    rules="The runner calls the test and every hook that applies to it, those that run once for a group of "
    "tests included. The callback of a `describe` runs earlier, while the file is loaded. A test that is "
    "named by its file alone is the whole run of that file.\n" + RULES.rules.partition("\n")[2],
)
