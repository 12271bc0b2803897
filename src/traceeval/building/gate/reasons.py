"""Why the gate turns a program away. docs/building.md says what to do about each."""

from traceeval.sandbox import Outcome

NOT_SOURCE = "needs files that are not source"
STARTS_PROCESS = "starts another process"
TOO_FEW_EDGES = "fewer than two edges touch library code"
NO_EDGE_FROM_LIBRARY = "no edge starts in library code"
TARGET_DID_NOT_RUN = "no function that was asked for ran"
NO_LIBRARY_EDGE = "no function of the library called another"
UNSTABLE = "graph differs between runs"
FAILS_UNTRACED = "fails when run untraced"
SECOND_ENGINE_FAILED = "second engine could not trace it"
ENGINES_DISAGREE = "engines disagree"
NOT_INDEXED = "traced nodes are not those read from the source"
DUPLICATE = "duplicate: same library edges as an accepted program"
NEAR_COPY = "nearly the same library edges as an accepted instance"
NO_FAMILY = "has no family, and the manifest asks for one"
CUT_DIFFERS = "fails or gives another graph once the library is cut"
UNDER_MIN_EDGES = "fewer edges than --min-edges"
UNDER_MIN_CALLS = "fewer calls than --min-calls"
NOTHING_NEW = "runs no library function that changed since --since"
BACKEND_ERROR = "error in the backend (please report it)"

OF_OUTCOME = {
    Outcome.INVALID_PROGRAM: "has no single entry",
    Outcome.SYNTAX_ERROR: "has a syntax error",
    Outcome.COMPILE_ERROR: "does not compile",
    Outcome.CRASH: "fails when run (see --log)",
    Outcome.SIGNAL: "killed by a signal",
    Outcome.TIMEOUT: "timed out (raise --timeout)",
    Outcome.OUT_OF_MEMORY: "out of memory (raise --max-memory)",
    Outcome.TOO_MUCH_OUTPUT: "too much output (raise --max-output)",
    Outcome.TOO_MANY_CALLS: "too many calls to log (raise --max-calls)",
    Outcome.TRACER_ERROR: "could not be traced (see --log)",
}
OF_A_BROKEN_CUT = frozenset(
    {TOO_FEW_EDGES, NO_EDGE_FROM_LIBRARY}
    | {OF_OUTCOME[outcome] for outcome in (Outcome.SYNTAX_ERROR, Outcome.COMPILE_ERROR, Outcome.CRASH)}
)
"""What says, of a program that was sound with its whole library, that too much was left out."""
