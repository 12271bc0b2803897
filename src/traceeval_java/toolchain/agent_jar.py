"""Finds the agent jar and its list of the JDK's signatures, and builds them if the install could not."""

import os
from pathlib import Path

from traceeval.backend import UnavailableError, user_cache
from traceeval_java.toolchain import agent_build
from traceeval_java.toolchain.jdk import find_jdk


def agent_jar() -> Path:
    """Returns the path of the agent jar, building it first if there is none."""
    return _products() / agent_build.JAR


def runner_jar() -> Path:
    """Returns the jar that runs a project's tests under the agent, which it expects beside itself."""
    return _products() / agent_build.RUNNER_JAR


def maven_extension_jar() -> Path:
    """Returns the jar that prepares a Maven build from inside, and describes its modules."""
    return _products() / agent_build.MAVEN_JAR


def jdk_api_zip() -> Path:
    """Returns the archive of the JDK's signatures, which is made along with the agent."""
    return _products() / agent_build.JDK_API


def default_repository() -> str | None:
    """Returns the default repository of the user's Maven, or else of the Maven that built the wheel."""
    noted = agent_build.BUILT / agent_build.fingerprint() / agent_build.CENTRAL
    return agent_build.default_repository() or (noted.read_text() if noted.is_file() else None)


def _products() -> Path:
    in_package = agent_build.BUILT / agent_build.fingerprint()
    if agent_build.is_built(in_package):
        return in_package
    in_cache = user_cache("java-agent").resolve() / agent_build.fingerprint()
    if agent_build.is_built(in_cache):
        return in_cache
    folder = in_package if _can_write(agent_build.BUILT) else in_cache
    try:
        agent_build.build(folder, find_jdk().home)
    except agent_build.BuildError as error:
        raise UnavailableError(f"The Java agent has yet to be built, and {error}") from None
    except OSError as error:
        raise UnavailableError(
            f"The Java agent cannot be built in {folder.parent} ({error.strerror}); "
            "set XDG_CACHE_HOME to a folder that you can write."
        ) from None
    return folder


def _can_write(folder: Path) -> bool:
    return os.access(folder if folder.exists() else folder.parent, os.W_OK)
