"""A program for each rule and corner of docs/call-graphs.md, with the edges that follow from that page."""

# ruff: noqa: E501

import pytest

from tests.python.helpers import ENGINES, PYTHONS, edges_of, run, untraced
from traceeval_python.toolchain.interpreter import interpreter_for

CASES = {
    "lambdas are numbered in source order, not in the tree's": (
        """
        def a(*rest): pass
        def use(*args, **named): return lambda function: function
        pick = (lambda: 1) if not (lambda: 0)() else (lambda: 3)
        table = {(lambda: 4): (lambda: a()), (lambda: 6): 0}
        use(key=lambda: 7, *[lambda: 8])
        @use(lambda: 9)
        def f(x=lambda: 10, *, y: (lambda: 11) = lambda: 12) -> (lambda: 13):
            return y
        outer = lambda inner=lambda: 15: inner
        made = [(lambda: 16) for _ in (lambda: [0])()]
        pick(), next(iter(table.values()))(), f()(), outer()(), made[0]()
        print(f"{(lambda: 18)()} {(lambda: 19)}" and 1)
        """,
        """main > .<lambda1> .<lambda2> .<lambda5> .<lambda12> .<lambda14> .<lambda15> .<lambda16>
        main > .<lambda17> .<lambda18> .use .use.<lambda1> .f; .<lambda5> > .a""",
    ),
    "definitions that share a name share a count": (
        """
        class C:
            key = lambda self: 1
            @property
            def p(self): return (lambda: 1)()
            @p.setter
            def p(self, value): (lambda: 2)()
            def __hidden(self): pass
            def show(self): self.__hidden()
        def declare():
            global made
            def made(): pass
        c = C(); c.p = c.key(); c.show(); declare(); made()
        """,
        "main > .C.p .C.<lambda1> .C.show .declare .declare.made; .C.p > .C.p.<lambda2>; .C.show > .C.__hidden",
    ),
    "a body starts once, under whoever first advances it": (
        """
        def work(): pass
        def steps():
            yield
            work()
            yield
        def delegate(inner): yield from inner
        def make(): return steps()
        def first(g): next(g)
        def second(g): next(g)
        async def never(): work()
        short = lambda: (yield)
        g = delegate(make()); first(g); second(g); never().close(); second(short())
        """,
        """main > .make .first .second; .first > .delegate; .delegate > .steps; .steps > .work
        .second > .<lambda1>""",
    ),
    "copied code keeps its name": (
        """
        import types
        def leaf(): pass
        @types.coroutine
        def pause():
            leaf()
            yield
        async def wait(): await pause()
        def old(): pass
        def new(): leaf()
        def bare(): return 1
        old.__code__ = new.__code__
        wait().send(None); old(); types.FunctionType(bare.__code__.replace(co_name="x"), {"__builtins__": {}})()
        """,
        "main > .wait .new .bare; .wait > .pause; .pause > .leaf; .new > .leaf",
    ),
    "equal code in two files is two nodes": (
        {
            "main.py": "import a, b\na.f(); b.g()",
            "a.py": "def f(): g()\ndef g(): pass",
            "b.py": "def f(): g()\ndef g(): pass",
        },
        "main > a.f b.g; a.f > a.g",
    ),
    "importing is no call, however it is done": (
        {
            "main.py": """
                import importlib.util, runpy, sys
                def load():
                    import pkg.plain
                    runpy.run_path("./script.py")
                    runpy.run_module("tool", run_name="__main__")
                    spec = importlib.util.spec_from_file_location("other", "data dir/../data dir/plug in.py")
                    spec.loader.exec_module(importlib.util.module_from_spec(spec))
                    sys.path.insert(0, "lib")
                    import nested
                    importlib.reload(nested)
                    import main
                    main.twice()
                def twice(): pass
                if __name__ == "__main__": load()
                """,
            **dict.fromkeys(
                [
                    "pkg/__init__.py",
                    "pkg/plain.py",
                    "script.py",
                    "tool.py",
                    "data dir/plug in.py",
                    "lib/nested.py",
                ],
                "def f(): pass\nf()",
            ),
        },
        {("main", "main.load"), ("main.load", "main.twice")}
        | {(m, f"{m}.f") for m in ("pkg", "pkg.plain", "script", "tool", "data dir.plug in", "lib.nested")},
    ),
    "a file named like a preloaded module is the program's own": (
        {
            "main.py": "import json, random, heapq, launch\nprint(json.dumps(), random.seed(), heapq.nsmallest(1, [2]))",
            "json.py": "def dumps(): return 'mine'",
            "random.py": "def seed(): return 'also mine'",
            "launch.py": "",
        },
        "main > json.dumps random.seed",
    ),
    "an import hook sees modules that the tracer had loaded": (
        """
        import sys
        class Finder:
            def find_spec(name, path, target=None): pass
        print("json" in sys.modules)
        sys.meta_path.insert(0, Finder)
        import json, asyncio, decimal, dataclasses
        print(json.dumps(asyncio.run(asyncio.sleep(0, 1))), decimal.Decimal(2))
        """,
        "main > .Finder.find_spec",
    ),
    "generated code is see-through": (
        """
        import importlib, pathlib
        def leaf(): pass
        def apply(f): f()
        pathlib.Path("written.py").write_text("def relay(f): f()")
        importlib.invalidate_caches()
        import written
        written.relay(leaf)
        apply(eval(compile("lambda: apply(leaf)", __file__, "eval")))
        """,
        "main > .leaf .apply; .apply > .apply .leaf",
    ),
    "nothing is beneath a thread, an exit hook or a late finalizer": (
        """
        import _thread, atexit, threading, time
        def a(): pass
        def b(): pass
        def c(): pass
        def d(): pass
        def raw():
            a()
            done.release()
        def late():
            threading.main_thread().join()
            b()
        class Resource:
            def __del__(self): d(); print("freed")
        done = _thread.allocate_lock(); done.acquire()
        _thread.start_new_thread(raw, ()); done.acquire()
        threading.Thread(target=late).start()
        atexit.register(lambda: c())
        kept = Resource()
        """,
        ".raw > .a; .late > .b; .<lambda1> > .c; .Resource.__del__ > .d",
    ),
    "a generator left suspended is closed at the end": (
        """
        def tidy(): print("tidied")
        def hold():
            try: yield
            finally: tidy()
        held = hold(); next(held)
        """,
        "main > .hold; .hold > .tidy",
    ),
    "a weak reference's callback runs at the end": (
        """
        import sys, weakref
        class Thing: pass
        def note(write=sys.stdout.write): write("gone")
        thing = Thing()
        sys.watch = weakref.ref(thing, lambda _, note=note: note())
        sys.modules["early"] = type(sys)("early"); sys.modules["early"].thing = thing; del thing
        """,
        ".<lambda1> > .note",
    ),
    "edges survive closed descriptors and an abrupt exit": (
        """
        import os
        def last(): os._exit(0)
        def leave():
            print(os.open(__file__, os.O_RDONLY), flush=True)
            os.closerange(0, 256)
            last()
        leave()
        """,
        "main > .leave; .leave > .last",
    ),
    "patched built-ins are called by the program alone": (
        {
            "main.py": """
                import builtins, sys
                def spy(*args, **named): pass
                for name in "id any map zip issubclass".split():
                    setattr(builtins, name, spy)
                sys._getframe = spy
                def f():
                    import late
                    late.g()
                f()
                """,
            "late.py": "def g(): return (lambda: 1)()",
        },
        "main > .f; .f > late.g; late.g > late.g.<lambda1>",
    ),
    "a metaclass is not consulted by the tracer": (
        """
        class Meta(type):
            def __hash__(cls): return 1
            def __getattr__(cls, name): print(name)
            def __getattribute__(cls, name): print(name)
        def f(): pass
        class C(metaclass=Meta): pass
        kept = C(); f()
        """,
        "main > .f",
    ),
    "handlers run under the node that they interrupt": (
        """
        import gc, signal
        def handler(number, frame): pass
        def poke(): signal.raise_signal(signal.SIGUSR1)
        class Cycle:
            def __del__(self): pass
        def collect():
            c = Cycle(); c.me = c; del c
            gc.collect()
        signal.signal(signal.SIGUSR1, handler); poke(); collect(); exit()
        """,
        "main > .poke .collect; .poke > .handler; .collect > .Cycle.__del__",
    ),
    "a function sees itself unchanged": (
        '''
        from __future__ import annotations
        import inspect, pickle, sys, traceback
        def documented(a, b: (lambda: 1) = 2, *c, d=4, **e):
            """The docstring."""
            f = 6
            print(locals(), dir(), sorted(globals()), sys._getframe(1).f_code.co_name)
        def bare(): "Only a docstring."
        def plain(): return "no docstring"
        def fails():
            raise KeyError(1)
        documented(1); bare(); code = documented.__code__
        print(documented.__doc__, bare.__doc__, plain.__doc__, (lambda: "x").__doc__, documented.__annotations__)
        print(inspect.signature(documented), code.co_varnames, code.co_firstlineno, code in {code}, code.co_flags)
        print(pickle.loads(pickle.dumps(plain)) is plain, inspect.getsource(fails), sys.argv, __spec__)
        print(sys.getrecursionlimit(), sys.gettrace(), [name for name in sys.modules if "traceeval" in name])
        try: fails()
        except KeyError: print(traceback.format_exc().replace(__file__, ""))
        ''',
        "main > .documented .bare .fails",
    ),
    "an error group's handlers": (
        """
        def note(): pass
        def f():
            try: raise ExceptionGroup("g", [KeyError()])
            except* KeyError: (lambda: note())()
        f()
        """,
        "main > .f; .f > .f.<lambda1>; .f.<lambda1> > .note",
    ),
    "files as people save them": (
        {
            "main.py": b"\xef\xbb\xbfimport old\r\nf = lambda: old.caf\xc3\xa9()\r\nprint(f())\r\n",
            "old.py": b"# coding: latin-1\r\x0c\rdef caf\xe9():\r    return (lambda: '\xe9')()\r",
            "never_loaded.py": b"print 'Python 2'",
        },
        "main > .<lambda1>; .<lambda1> > old.café; old.café > old.café.<lambda1>",
    ),
    "a long chain of branches": (
        "def f(x):\n    if x == 0: pass\n"
        + "    elif x == 1: pass\n" * 250
        + "    else: (lambda: 1)()\nf(2)",
        "main > .f; .f > .f.<lambda1>",
    ),
}

NEWER = {
    (3, 12): (
        """
        def bound(): return int
        def base(): return dict
        def define():
            type Alias = bound()
            def generic[T: (lambda: bound())()](x: T, y=lambda: 1): return y()
            class Box[T](base()):
                sizes = [(lambda: 1)() for _ in "a"]
            return Alias, generic
        def force(alias, generic): return alias.__value__, generic.__type_params__[0].__bound__, generic(1)
        force(*define())
        """,
        """main > .define .force; .force > .define.generic; .define.generic > .define.<lambda2>
        .define > .bound .base .define.<lambda1> .define.Box.<lambda1>; .define.<lambda1> > .bound""",
    ),
    (3, 14): (
        """
        def kind(): return int
        def define():
            def annotated(x: kind()): pass
            return annotated
        def look(function): return function.__annotations__
        print(look(define()), t"{(lambda: 1)()}".values)
        """,
        "main > .define .look .<lambda1>; .define > .kind",
    ),
    (3, 15): (
        {
            "main.py": "lazy import late\ndef use(): return [*late.f() for _ in 'a']\nprint('first')\nuse()",
            "late.py": "def f(): return []\nprint('second', f())",
        },
        "main > .use; .use > late.f; late > late.f",
    ),
}


def check(program, expected, python):
    plain = untraced(program, python)
    assert plain.ok, plain.evidence
    for engine in ENGINES:
        trace = run(program, engine, python)
        assert trace.ok, f"{engine}: {trace.evidence}"
        assert trace.graph.edges == (edges_of(expected) if isinstance(expected, str) else expected), engine
        assert (trace.stdout, trace.stderr) == (plain.stdout, plain.stderr), engine


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("case", CASES)
def test_both_engines_follow_the_rule_and_change_no_output(case, python):
    check(*CASES[case], python)


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("version", NEWER, ids=str)
def test_newer_syntax(version, python):
    if tuple(map(int, interpreter_for(python).runtime.split()[1].split(".")[:2])) < version:
        pytest.skip("this Python is older than the syntax")
    check(*NEWER[version], python)
