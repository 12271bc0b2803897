package traceeval.agent.runtime;

import java.util.Arrays;

/**
 * One thread's calls that have started and not ended, by depth, in a run that logs its calls. It is
 * never told that a call has ended: the next call at that depth takes its place.
 */
final class OpenCalls {
  private static final int FIRST_SIZE = 64;
  private static final ThreadLocal<OpenCalls> OF_THREADS = new ThreadLocal<>();

  private int[] nodes = new int[FIRST_SIZE];
  private int[] positions = new int[FIRST_SIZE];

  /** No more calls than this are open. */
  private int deepest;

  static OpenCalls ofThisThread() {
    OpenCalls calls = OF_THREADS.get();
    if (calls == null) {
      calls = new OpenCalls();
      OF_THREADS.set(calls);
    }
    return calls;
  }

  /** The node of the innermost of this many open calls. */
  int innermost(int depth) {
    return depth == 0 ? Report.NO_NODE : nodes[depth - 1];
  }

  /** The depth of a running node's call, or 0 if it may have several, as in a recursion. */
  int depthOfOnly(int node) {
    int found = 0;
    for (int depth = deepest; depth > 0; depth--) {
      if (nodes[depth - 1] == node) {
        if (found > 0) {
          return 0;
        }
        found = depth;
      }
    }
    return found;
  }

  /** Logs a call that has this many open calls beneath it. A static initializer has no parent. */
  void start(int depth, int node, boolean hasParent) {
    if (depth >= positions.length) {
      nodes = Arrays.copyOf(nodes, 2 * depth);
      positions = Arrays.copyOf(positions, 2 * depth);
    }
    int parent = hasParent && depth > 0 ? positions[depth - 1] : CallFiles.NO_CALL;
    boolean isWritten = node != Surroundings.UNWRITTEN_INITIALIZER;
    positions[depth] = isWritten ? CallFiles.append(node, parent) : CallFiles.NO_CALL;
    nodes[depth] = node;
    deepest = depth + 1;
  }
}
