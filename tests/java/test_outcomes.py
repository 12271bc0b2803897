import os
import signal

import pytest

import traceeval
from tests.java.helpers import MAIN, main_with, needs_java, program
from traceeval.backend import Outcome, RunOptions, Sandbox
from traceeval.errors import InputError
from traceeval.sandbox import Limits
from traceeval.tracing.witness import witness
from traceeval_java.parsing.entry import find_entry
from traceeval_java.tracing.tracer import JavaTracer

pytestmark = needs_java
_REPORT = 'java.nio.file.Path.of("../report")'


def failed(source, **settings):
    with pytest.raises(traceeval.TraceError) as caught:
        traceeval.trace(source, **settings)
    assert caught.value.trace.graph is None
    return caught.value.trace


@pytest.mark.parametrize(
    ("statements", "outcome", "evidence"),
    [
        (
            "Runnable r = () -> {}; int n = r;",
            Outcome.COMPILE_ERROR,
            "Main.java:4: error: incompatible types",
        ),
        ("int = ;", Outcome.COMPILE_ERROR, "Main.java:4: error:"),
        ('Runnable r = () -> {}; throw new Error("no");', Outcome.CRASH, "Main.main(Main.java:4)"),
        ('throw new OutOfMemoryError("my own");', Outcome.CRASH, "my own"),
        ("System.exit(3);", Outcome.CRASH, "status 3"),
        (
            "for (var all = new ArrayList<long[]>();;) all.add(new long[1 << 20]);",
            Outcome.OUT_OF_MEMORY,
            "300 MiB",
        ),
        ('for (;;) System.out.print("x".repeat(9999));', Outcome.TOO_MUCH_OUTPUT, "printed"),
        ('new java.io.FileOutputStream("f").write(new byte[2 << 20]);', Outcome.TOO_MUCH_OUTPUT, "a file"),
        (f"java.nio.file.Files.delete({_REPORT});", Outcome.TRACER_ERROR, "report"),
        (f"java.nio.file.Files.write({_REPORT}, new byte[0]);", Outcome.TRACER_ERROR, "report"),
    ],
)
def test_outcomes_are_told_apart(statements, outcome, evidence):
    trace = failed(main_with(statements), limits=Limits(memory_mib=300, output_mib=1, file_mib=1))
    assert trace.outcome is outcome, trace.describe()
    assert evidence in trace.evidence


def test_timeout():
    assert failed(main_with("Thread.sleep(60_000);"), timeout=0.5).outcome is Outcome.TIMEOUT


def test_a_report_that_cannot_be_written_fails_the_trace_even_if_the_program_catches_everything():
    fill = f'new java.io.RandomAccessFile({_REPORT}.toFile(), "rw").setLength(1 << 20);'
    source = main_with(f"{fill} try {{ f(); }} catch (Throwable t) {{ }}", "static void f() {}")
    trace = failed(source, limits=Limits(file_mib=1))
    assert trace.outcome is Outcome.TRACER_ERROR
    assert "could not go on" in trace.evidence


def test_a_method_pushed_past_64_kb_fails_the_trace():
    # Each statement is 3 bytes, and with the return they fill a method to its limit.
    source = main_with("big(0);", f"static void big(int n) {{ {'n++;' * 21844} }}")
    trace = failed(source)
    assert trace.outcome is Outcome.TRACER_ERROR
    assert "Main.java: the class Main cannot be instrumented: its method big" in trace.evidence


def test_nothing_of_one_program_reaches_the_next():
    first = program(
        'public class Main { public static void main(String[] a) { System.setProperty("p", "1"); } }',
        {"Helper.java": "class Helper { }"},
    )
    second = main_with('System.out.print(System.getProperty("p"));')
    traces = list(traceeval.trace_many([first, main_with("new Helper();"), second], jobs=1))
    assert [trace.outcome for trace in traces] == [Outcome.OK, Outcome.COMPILE_ERROR, Outcome.OK]
    assert traces[2].stdout == "null"


def test_a_dead_compiler_is_replaced():
    sandbox, options = Sandbox(), RunOptions(engine="probe")
    try:
        assert witness(JavaTracer(), main_with(""), options, sandbox).ok
        (service,) = sandbox._services.values()
        os.kill(service.warden._process.pid, signal.SIGKILL)
        traced = witness(JavaTracer(), main_with("f();", "static void f() {}"), options, sandbox)
    finally:
        sandbox.close()
    assert traced.edges == ((MAIN, "Main:f()"),)


_STARTS = "public static void main(String[] a) {}"


@pytest.mark.parametrize(
    ("source", "binary_name"),
    [
        (f"package p; class App {{ {_STARTS} }}", "p.App"),
        (f"class App {{ {_STARTS} }} class Main {{ {_STARTS} }}", "Main"),
        (f"class Main {{ static class Inner {{ {_STARTS} }} }}", "Main$Inner"),
        ("interface App { static void main(final java.lang.String a[]) {} }", "App"),
        (f"class Main {{ public static void main(String a) {{}} }} enum App {{ A; {_STARTS} }}", "App"),
    ],
)
def test_entry(source, binary_name):
    assert find_entry(program(source)).binary_name == binary_name


def test_no_single_entry():
    with pytest.raises(InputError, match=r"\(A, B\)"):
        find_entry(program(f"class B {{ {_STARTS} }} class A {{ {_STARTS} }}"))
    with pytest.raises(InputError, match="No class has"):
        find_entry(program("class Main { static void main(String[] a) {} }"))
