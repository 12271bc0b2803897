package traceeval.agent.runtime;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.StackWalker.StackFrame;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** The stackwalk engine: finds the caller on the thread's real stack. */
public final class RealStack {
  /** A line for each method that is a node: its class, name, descriptor if overloaded, number. */
  private static byte[] table = {};

  private RealStack() {}

  static void load(File file) throws IOException {
    try (InputStream in = new FileInputStream(file)) {
      table = in.readAllBytes();
    }
  }

  /** Inserted at the start of each body. */
  public static void enter(int callee) {
    long found = search();
    Report.edge((int) found, callee);
    if (Report.LOGS_CALLS) {
      OpenCalls.ofThisThread().start((int) (found >> Integer.SIZE), callee, true);
    }
  }

  /** Inserted at the start of each static initializer, which has no caller. */
  public static void initialize(int initializer) {
    if (Report.LOGS_CALLS) {
      OpenCalls.ofThisThread().start(depth(), initializer, false);
    }
  }

  /** The nearest node beneath the method that called into this package. */
  static int nearestCaller() {
    return (int) search();
  }

  /** How many nodes are beneath that method. Only for a run that logs its calls. */
  static int depth() {
    return (int) (search() >> Integer.SIZE);
  }

  /** The depth in the upper half, and the nearest node in the lower. */
  private static long search() {
    try {
      return Search.WALKER.walk(Search.INSTANCE);
    } catch (RuntimeException | LinkageError | InternalError error) {
      // The walker makes its frames by reflection, which wraps the program's own trouble.
      for (Throwable cause = error.getCause(); cause != null; cause = cause.getCause()) {
        if (error instanceof InternalError && cause instanceof VirtualMachineError) {
          throw (VirtualMachineError) cause;
        }
      }
      throw Report.fail(error);
    }
  }

  /** Apart, so that the probe engine loads it only if it loses track. */
  private static final class Search implements Function<Stream<StackFrame>, Long> {
    static final StackWalker WALKER =
        StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);
    static final Search INSTANCE = new Search();

    private static final String OWN_PACKAGE = "traceeval.agent.runtime.";
    private static final int OVERLOADED = -1;

    /** What a method that Mockito has rewritten calls in place of starting its own body. */
    private static final String MOCKING =
        "org.mockito.internal.creation.bytebuddy.MockMethodAdvice";

    private final Map<String, Map<String, Integer>> nodesByClass = new HashMap<>();

    private Search() {
      for (String line : new String(table, StandardCharsets.UTF_8).split("\n")) {
        if (line.isEmpty()) {
          continue;
        }
        String[] fields = line.split("\t");
        nodesByClass.putIfAbsent(fields[0], new HashMap<>());
        Map<String, Integer> nodes = nodesByClass.get(fields[0]);
        nodes.put(fields[1], OVERLOADED);
        nodes.put(fields[1].concat(fields[2]), Integer.valueOf(fields[3]));
      }
    }

    @Override
    public Long apply(Stream<StackFrame> stack) {
      Iterator<StackFrame> frames = stack.iterator();
      boolean pastCallee = false;
      boolean isMockedOut = false;
      long depth = 0;
      int nearest = Report.NO_NODE;
      while (frames.hasNext()) {
        StackFrame frame = frames.next();
        if (!pastCallee) {
          pastCallee = !frame.getClassName().startsWith(OWN_PACKAGE);
        } else {
          Integer node = nodeOf(frame);
          if (node != null && !isMockedOut && depth++ == 0) {
            nearest = node;
            // Only a recursion makes it necessary to count the frames.
            long known = Report.LOGS_CALLS ? OpenCalls.ofThisThread().depthOfOnly(node) : 1;
            if (known > 0) {
              return known << Integer.SIZE | nearest;
            }
          }
          isMockedOut = frame.getClassName().startsWith(MOCKING);
        }
      }
      return depth << Integer.SIZE | nearest;
    }

    private Integer nodeOf(StackFrame frame) {
      Map<String, Integer> nodes = nodesByClass.get(frame.getClassName());
      Integer node = nodes == null ? null : nodes.get(frame.getMethodName());
      if (node != null && node == OVERLOADED) {
        return nodes.get(frame.getMethodName().concat(frame.getDescriptor()));
      }
      return node;
    }
  }
}
