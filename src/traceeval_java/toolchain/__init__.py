"""Finds the JDK, builds the agent, and compiles programs."""
