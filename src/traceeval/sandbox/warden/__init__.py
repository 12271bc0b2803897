"""The process that starts, confines, watches and cleans up after programs.

It runs under any Python 3.11+ without site-packages, so it imports only the standard library and itself.
"""
