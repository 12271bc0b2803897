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

/** The stackwalk engine: finds the caller on the thread's real stack, and keeps no state. */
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
    Report.edge(nearestCaller(), callee);
  }

  /** The nearest node beneath the method that called into this package. */
  static int nearestCaller() {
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
  private static final class Search implements Function<Stream<StackFrame>, Integer> {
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
    public Integer apply(Stream<StackFrame> stack) {
      Iterator<StackFrame> frames = stack.iterator();
      boolean pastCallee = false;
      boolean isMockedOut = false;
      while (frames.hasNext()) {
        StackFrame frame = frames.next();
        if (!pastCallee) {
          pastCallee = !frame.getClassName().startsWith(OWN_PACKAGE);
        } else {
          Integer node = nodeOf(frame);
          if (node != null && !isMockedOut) {
            return node;
          }
          isMockedOut = frame.getClassName().startsWith(MOCKING);
        }
      }
      return Report.NO_NODE;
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
