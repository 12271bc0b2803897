"""Resolves Java's names, types and overloads without a compiler, for all that reads source."""
