"""Finds the Python projects of a source, and sets up an environment in which their own tests can run."""

from traceeval_python.recording.environments.projects import Project, find_projects
from traceeval_python.recording.environments.setting_up import Environment, set_up

__all__ = ["Environment", "Project", "find_projects", "set_up"]
