"""Reads Python files into syntax trees, with every definition named."""
