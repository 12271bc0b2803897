"""What runs beside a project's own pytest, in its process. Like the rest of the shim, it imports only the
standard library and itself, and `plugin` also pytest.
"""
