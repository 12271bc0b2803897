"""Cuts Java libraries down to the members that a driver can reach."""
