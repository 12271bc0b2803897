from unittest import mock

from tests.java.helpers import main_with, needs_java
from traceeval.backend import Sandbox
from traceeval_java.toolchain.compiler import compile_program
from traceeval_java.toolchain.jdk import find_jdk
from traceeval_java.toolchain.recent import Recent


@needs_java
def test_a_program_is_compiled_once_though_others_come_between():
    programs = [main_with("", f"void m{number}() {{}}") for number in range(8)]
    sandbox = Sandbox()
    try:
        with mock.patch.object(sandbox, "ask", wraps=sandbox.ask) as ask:
            compiled = [compile_program(each, find_jdk(), (), sandbox) for each in programs * 2]
    finally:
        sandbox.close()
    assert ask.call_count == 8
    assert [each.nodes[-1] for each in compiled] == [f"Main:m{number}()" for number in range(8)] * 2


def test_the_oldest_make_room_and_the_newest_always_stays():
    recent = Recent(10)
    for key in "abc":
        recent.add(key, key.upper(), 4)
    assert [recent.get(key) for key in "abc"] == [None, "B", "C"]
    recent.add("d", "D", 11)
    assert [recent.get(key) for key in "bcd"] == [None, None, "D"]
