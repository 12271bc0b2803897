package traceeval.agent.runtime;

/** The probe engine: each thread's current node, which inserted code keeps up to date. */
public final class Probe {
  /** In place of a node where no handler can keep track, so that the real stack must be read. */
  public static final int UNKNOWN = -1;

  private static final Thread MAIN_THREAD = Thread.currentThread();
  private static final Probe MAIN = new Probe();
  private static final ThreadLocal<Probe> OTHERS = new ThreadLocal<>();

  /**
   * Exits and handlers assign this directly, since a call could overflow the stack. In a run that
   * logs its calls it holds how many of them are open, which tells the call as well as the node.
   */
  public int node = Report.NO_NODE;

  private final OpenCalls calls = Report.LOGS_CALLS ? OpenCalls.ofThisThread() : null;

  private Probe() {}

  public static Probe ofThisThread() {
    return Thread.currentThread() == MAIN_THREAD ? MAIN : ofOtherThread();
  }

  /** Witnesses the start of a body, and returns the value to restore when it ends. */
  public int enter(int callee) {
    if (Report.LOGS_CALLS) {
      return log(callee, true);
    }
    int before = node;
    Report.edge(before == UNKNOWN ? RealStack.nearestCaller() : before, callee);
    node = callee;
    return before;
  }

  /** As {@link #enter}, for a static initializer, which has no caller. */
  public int initialize(int initializer) {
    if (Report.LOGS_CALLS) {
      return log(initializer, false);
    }
    int before = node;
    node = initializer;
    return before;
  }

  private int log(int callee, boolean hasParent) {
    int before = node;
    int depth = before == UNKNOWN ? RealStack.depth() : before;
    if (hasParent) {
      Report.edge(calls.innermost(depth), callee);
    }
    calls.start(depth, callee, hasParent);
    node = depth + 1;
    return before;
  }

  private static Probe ofOtherThread() {
    Probe probe = OTHERS.get();
    if (probe == null) {
      probe = new Probe();
      OTHERS.set(probe);
    }
    return probe;
  }
}
