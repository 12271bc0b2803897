"""Reads a source as a library: its files, what a driver loads of them, and what a driver can call."""
