"""Builds a project with its own tool, and runs its own tests under the agent. See docs/java-projects.md."""
