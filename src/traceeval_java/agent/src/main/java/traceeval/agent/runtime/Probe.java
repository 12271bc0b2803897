package traceeval.agent.runtime;

/** The probe engine: each thread's current node, which inserted code keeps up to date. */
public final class Probe {
  /** In place of a node where no handler can keep track, so that the real stack must be read. */
  public static final int UNKNOWN = -1;

  private static final Thread MAIN_THREAD = Thread.currentThread();
  private static final Probe MAIN = new Probe();
  private static final ThreadLocal<Probe> OTHERS = new ThreadLocal<>();

  /** Exits and handlers assign this directly, since a call could overflow the stack. */
  public int node = Report.NO_NODE;

  private Probe() {}

  public static Probe ofThisThread() {
    return Thread.currentThread() == MAIN_THREAD ? MAIN : ofOtherThread();
  }

  /** Witnesses the start of a body, and returns the value to restore when it ends. */
  public int enter(int callee) {
    int before = node;
    Report.edge(before == UNKNOWN ? RealStack.nearestCaller() : before, callee);
    node = callee;
    return before;
  }

  /** As {@link #enter}, for a static initializer, which has no caller. */
  public int initialize(int initializer) {
    int before = node;
    node = initializer;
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
