"""The table of system calls, against the kernel's own headers. A wrong number leaves a call unfiltered."""

import re
from pathlib import Path

import pytest

from traceeval.sandbox.warden import referee, seccomp, syscalls

TABLE = syscalls._NUMBERS
FIRST_SHARED = 424
"""Since Linux 5.1 a new call has the same number on every processor."""
HEADERS = (
    ("/usr/include/x86_64-linux-gnu/asm/unistd_64.h", "/usr/include/asm/unistd_64.h"),
    ("/usr/include/asm-generic/unistd.h",),
)


def test_a_new_call_has_one_number_everywhere():
    new = {name: numbers for name, numbers in TABLE.items() if numbers[0] >= FIRST_SHARED}
    assert "clone3" in new
    assert {name: numbers for name, numbers in new.items() if len(set(numbers)) > 1} == {}


@pytest.mark.parametrize("column", [0, 1], ids=["x86-64", "arm64"])
def test_the_numbers_are_those_of_the_kernels_headers(column):
    header = next((path for path in map(Path, HEADERS[column]) if path.exists()), None)
    if header is None:
        pytest.skip("the kernel's headers are not installed")
    defined = re.findall(r"#define __NR(?:3264)?_(\w+)\s+(\d+)\n", header.read_text())
    known = {name: int(number) for name, number in defined}
    old_enough = {name: numbers for name, numbers in TABLE.items() if numbers[0] <= max(known.values()) - 1}
    assert len(old_enough) > 60
    assert {name: numbers[column] for name, numbers in old_enough.items()} == {
        name: known.get(name) for name in old_enough
    }


@pytest.mark.parametrize("access", ["program", "suite", "install"])
@pytest.mark.parametrize("has_namespaces", [False, True])
def test_every_rule_names_a_call_of_the_table(access, has_namespaces):
    assert set(seccomp._rules(access, has_namespaces)) <= set(TABLE)


def test_no_two_calls_share_a_number():
    assert len(referee._NAMES) == len(syscalls.NUMBERS)
