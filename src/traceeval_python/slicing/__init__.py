"""Cuts a library down to the definitions that a driver can reach, without running either."""
