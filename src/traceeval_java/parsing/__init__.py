"""Reads Java files into syntax trees, and reads off them what needs no name resolved."""
