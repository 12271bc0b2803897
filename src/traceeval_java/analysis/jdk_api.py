"""The classes of Java 17's library, from the list that JdkApi.java writes when the jar is built.

A package's file has a paragraph for each class, of lines with tabs between fields and `;` within lists.
First the class: name, flags, type variables, supertypes. Then its members: name, flags and type, and for
a method also its type variables and parameters.
"""

import functools
import io
import re
import threading
import zipfile
from collections.abc import Iterator, Mapping
from functools import cached_property

from traceeval_java.analysis.model import OBJECT, UNKNOWN, Class, Field, Method, Type
from traceeval_java.parsing.primitives import BOXES
from traceeval_java.toolchain.agent_jar import jdk_api_zip

LOCK = threading.RLock()
"""Held during any analysis, since all share these classes, which are filled in on demand."""

_RESERVED = (
    *("java.", "jdk.", "sun.", "org.w3c.dom."),
    *("com.sun.management.", "com.sun.net.httpserver.", "com.sun.source."),
)
"""Packages of later versions, and of modules beyond the standard ones."""
_TOKEN = re.compile(r"[\w.$?]+|\[\]|[<>,]")


class JdkClass(Class):
    """A class of the JDK, whose members are parsed from its paragraph of the list when they are needed."""

    def __init__(self, paragraph: str) -> None:
        super().__init__()
        header, _, self._members = paragraph.partition("\n")
        self.name, flags, variables, self._bases = header.split("\t")
        self.is_interface = "interface" in flags
        self.is_visible = "visible" in flags
        self.variables = _listed(variables)

    @cached_property
    def bases(self) -> tuple[Type, ...]:
        written = tuple(map(_parse, _listed(self._bases)))
        return (jdk_type(OBJECT), *written) if self.is_interface else written

    @cached_property
    def methods(self) -> Mapping[str, list[Method]]:
        named: dict[str, list[Method]] = {}
        for name, flags, result, variables, parameters in self._lines(5):
            method = Method(
                name=name,
                owner=self,
                parameters=tuple(map(_parse, _listed(parameters))),
                result=_parse(result),
                variables=_listed(variables),
                flags=frozenset(flags.split()),
            )
            named.setdefault(name, []).append(method)
        return named

    @cached_property
    def fields(self) -> Mapping[str, Field]:
        return {
            name: Field(name, self, _parse(type_), "static" in flags) for name, flags, type_ in self._lines(3)
        }

    def nested(self, name: str) -> Class | None:
        return visible_class(f"{self.name}.{name}")

    def _lines(self, width: int) -> Iterator[list[str]]:
        return (fields for line in self._members.split("\n") if len(fields := line.split("\t")) == width)


def has_package(package: str) -> bool:
    """Says whether the list of the JDK's classes has this package."""
    return package in _packages()


def provides(qualified: str) -> bool:
    """Says whether a class, or a package with `.*`, belongs to some JDK, whether or not it is in the list."""
    package = re.split(r"\.[A-Z*]", qualified)[0]
    return has_package(package) or f"{package}.".startswith(_RESERVED)


def visible_class(name: str) -> Class | None:
    """Returns the JDK's class of this full name, or None if there is none that a program can name."""
    found = _class(name)
    return found if found and found.is_visible else None


@functools.cache
def jdk_type(name: str) -> Type:
    """Returns the type of a JDK class that is known to exist."""
    return Type(name, _class(name))


@functools.cache
def _archive() -> zipfile.ZipFile:
    # In memory: a forked process would share an open file's position.
    return zipfile.ZipFile(io.BytesIO(jdk_api_zip().read_bytes()))


@functools.cache
def _packages() -> frozenset[str]:
    return frozenset(_archive().namelist())


@functools.cache
def _classes_in(package: str) -> dict[str, JdkClass]:
    paragraphs = _archive().read(package).decode().split("\n\n")
    return {cls.name: cls for cls in map(JdkClass, filter(None, paragraphs))}


def _class(name: str) -> JdkClass | None:
    package = name
    while package := package.rpartition(".")[0]:
        if has_package(package):
            return _classes_in(package).get(name)
    return None


def _listed(field: str) -> tuple[str, ...]:
    return tuple(field.split(";")) if field else ()


@functools.cache
def _parse(spelling: str) -> Type:
    return _take(_TOKEN.findall(spelling)[::-1])


def _take(tokens: list[str]) -> Type:
    name = tokens.pop()
    arguments = []
    if tokens[-1:] == ["<"]:
        while tokens.pop() != ">":
            arguments.append(_take(tokens))
    if name == "?":
        found = UNKNOWN
    elif name in BOXES or name == "void":
        found = Type(name)
    elif "." in name:
        found = Type(name, _class(name), tuple(arguments))
    else:
        found = Type(OBJECT, _class(OBJECT), variable=name)
    while tokens[-1:] == ["[]"]:
        tokens.pop()
        found = found.array(1)
    return found
