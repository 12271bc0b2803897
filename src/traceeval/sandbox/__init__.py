"""Runs code that nobody has read. docs/safety.md says what is stopped and what is not."""

from traceeval.sandbox.network import network_env
from traceeval.sandbox.records import INSTALL_LIMITS, Access, Command, Execution, Fork, Limits, Outcome
from traceeval.sandbox.sandbox import Sandbox
from traceeval.sandbox.service import ServiceError
from traceeval.sandbox.workspace import Workspace

__all__ = [
    "INSTALL_LIMITS",
    "Access",
    "Command",
    "Execution",
    "Fork",
    "Limits",
    "Outcome",
    "Sandbox",
    "ServiceError",
    "Workspace",
    "network_env",
]
