"""Cuts a library down, without running it, to what a driver can reach."""
