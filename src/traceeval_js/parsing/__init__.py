"""Reads JavaScript and TypeScript files into syntax trees, with every definition named."""
