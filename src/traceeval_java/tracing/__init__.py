"""Runs programs in a JVM, and witnesses their calls. `shim/` is the agent's Maven project."""
