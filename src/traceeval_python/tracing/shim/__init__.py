"""What runs beside the program, in its confined process.

It runs under the user's own interpreter, any CPython 3.11+, so it imports only the standard library and
itself. The backend imports `naming` and `report` from here too, and must not set off the rest.
"""

if __name__ != "traceeval_python.tracing.shim":
    from . import isolation

    with isolation.private_builtins(__name__):
        from .launch import run, warm_up

    warm_up()

    __all__ = ["run"]
