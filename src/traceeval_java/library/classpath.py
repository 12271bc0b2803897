"""Finds which of the user's jars and class folders holds a class. Only their listings are read."""

import re
import zipfile
from pathlib import Path

from traceeval_java.toolchain.classpath import class_path


class Classpath:
    """An index of the classes and packages on the user's class path."""

    def __init__(self, environment: str | None) -> None:
        self._providers: dict[str, str] = {}
        """Each top-level class, and each package with `.*`, to its `name==version`."""
        for place in class_path(environment):
            self._read(place)

    def _read(self, place: Path) -> None:
        if place.is_dir():
            names = [file.relative_to(place).as_posix() for file in place.rglob("*.class")]
            requirement = f"{place.name}==unknown"
        else:
            with zipfile.ZipFile(place) as jar:
                names = jar.namelist()
                requirement = _requirement(jar, place.stem)
        for name in names:
            if name.endswith(".class") and "$" not in name:
                qualified = name.removesuffix(".class").replace("/", ".")
                self._providers.setdefault(qualified, requirement)
                self._providers.setdefault(qualified.rpartition(".")[0] + ".*", requirement)

    def provider(self, qualified: str) -> str | None:
        """The requirement that holds a class, a class nested in it, or a package given with `.*`."""
        while qualified:
            if requirement := self._providers.get(qualified):
                return requirement
            qualified = qualified.rpartition(".")[0]
        return None


def _requirement(jar: zipfile.ZipFile, stem: str) -> str:
    described = [name for name in jar.namelist() if re.fullmatch(r"META-INF/maven/.+/pom\.properties", name)]
    if len(described) == 1:  # A jar with several has other libraries shaded into it.
        stated = dict(re.findall(r"(?m)^(\w+)=(\S+)", jar.read(described[0]).decode("latin-1")))
        if {"groupId", "artifactId", "version"} <= stated.keys():
            return "{groupId}:{artifactId}=={version}".format(**stated)
    versioned = re.fullmatch(r"(.+?)-(\d.*)", stem)
    return f"{versioned[1]}=={versioned[2]}" if versioned else f"{stem}==unknown"
