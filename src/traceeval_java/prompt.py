"""Holds what a prompt must say about Java."""

from traceeval.backend import PromptRules

_NAMES_AND_EDGES = """\
Names:
- A method is `pkg.Outer.Inner:name(int,java.lang.String[],java.util.List)`: the class whose source holds \
the body, then the declared parameter types, erased and fully qualified, with no spaces. Varargs are an \
array, and a type variable is its first bound, or `java.lang.Object`.
- A constructor is `pkg.C:<init>(int)`, with only the parameters written; a compact record constructor has \
the record's. A class's static field initializers, static blocks and enum constants together are \
`pkg.C:<clinit>()`.
- A local class is `pkg.C.Local`, and an enum constant's body `pkg.Op.PLUS`. Anonymous classes are numbered \
from 1 by the position of their `new` within the class around them: `pkg.C.<anon1>:run()`, \
`pkg.C.<anon2>.<anon1>:run()`.
- Lambdas are numbered from 1 in source order within the method or lambda around them: \
`pkg.C:m(int).<lambda1>`, `pkg.C:m(int).<lambda1>.<lambda1>`. Those in field initializers, initializer \
blocks and enum constants' arguments are numbered within the class: `pkg.C:<lambda1>`.
Edges:
- A call goes to the overload that the compiler picks and to the override that really runs.
- Abstract methods, method references, default constructors, bridge methods, `values()` and the members \
that a record is given are not nodes: the edge goes straight to whatever they run.
- A constructor calls its superclass's constructor even when `super()` is not written, and makes the calls \
in the arguments of `super(...)` or `this(...)`.
- Calls in instance field initializers and initializer blocks belong to the constructor that runs them; \
in a class that declares no constructor, to the node that creates the object.
- Nothing calls `<clinit>`, and its calls are its own, whoever caused the class to be initialized.
- String concatenation, `for` over an Iterable, try-with-resources and collections call the `toString`, \
`iterator`, `hasNext`, `next`, `close`, `hashCode`, `equals` and `compareTo` behind them. A stream's lambdas \
are called by the node that runs its terminal operation."""

RULES = PromptRules(
    language="java",
    title="Java",
    rules=f"""\
The program starts at `public static void main(String[])`; if several classes have one, at that of Main. \
`assert` statements are off.
{_NAMES_AND_EDGES}""",
)

RULES_IN_PLACE = PromptRules(
    language="java",
    title="Java",
    rules=f"""\
The test runs as the only one in a new JVM, with `assert` statements on. Its graph covers the creation of \
its class's instance, every set-up and tear-down method, rule and extension that applies to it, and the \
static initializers that run meanwhile. The runner is no node, so nothing calls the methods that it starts. \
A method that supplies a test's parameters runs beforehand and is no part of the graph; a class that it \
initialized stays so.
Dependencies, proxies and the members that Lombok or an annotation processor generates are not nodes. A \
method of a mock does not start, unless it is told to call the real one.
{_NAMES_AND_EDGES}""",
)
