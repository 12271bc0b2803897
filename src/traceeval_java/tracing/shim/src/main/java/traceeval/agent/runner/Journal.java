package traceeval.agent.runner;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import traceeval.agent.runtime.Report;
import traceeval.agent.runtime.Surroundings;

/**
 * Shares out what is witnessed among the tests, and writes the report that the core follows.
 *
 * <p>Frameworks announce a test after part of its set-up, and its result before part of its
 * tear-down. So calls belong to the next test unless they are claimed, and a result is held back.
 */
final class Journal implements AutoCloseable {
  static final String PASSED = "passed";
  static final String FAILED = "failed";
  static final String SKIPPED = "skipped";

  private static final String SIDE_BY_SIDE = "It ran side by side with another test.";

  private final Request request;
  private final FileOutputStream events;
  private final Set<String> seen = new HashSet<>();
  private final Set<Long> setUp = new HashSet<>();
  private Test current;

  /** Whether the runner ran a test besides the one that was to be alone. */
  private boolean hadCompany;

  private static final class Test {
    String id;
    String file;
    String verdict;
    String detail = "";
    boolean isWanted;
    final Set<Long> pairs = new HashSet<>();
    final List<String> arguments = new ArrayList<>();
    final List<String> doubts = new ArrayList<>();
  }

  Journal(Request request) throws IOException {
    this.request = request;
    events = new FileOutputStream(request.one("events"), true);
  }

  boolean wants(String id) {
    return request.wants(id) && !seen.contains(id);
  }

  /** Says which class is to blame if the JVM hangs or ends between tests. */
  synchronized void enter(String className) {
    write(Json.object("event", "loading", "file", request.fileOf(className)));
  }

  /** What ran since the last claim was the loading or collecting of tests. */
  synchronized void loaded() {
    List<List<Integer>> edges = edges(Report.discard());
    if (!edges.isEmpty()) {
      write(Json.object("event", "loaded", "edges", edges));
    }
    Surroundings.ARGUMENTS.clear();
  }

  /** What ran since the last claim was set-up for the next test, although collecting follows. */
  synchronized void setUp() {
    setUp.addAll(Report.take());
  }

  /** What ran since the last claim may be either, which matters only if it made a call. */
  synchronized void setUpOrLoaded() {
    setUp();
    if (!edges(setUp).isEmpty()) {
      Surroundings.doubt("Its class's set-up cannot be told from the making of its parameters.");
    }
  }

  synchronized void start(String id, String className) {
    if (current != null && current.verdict == null) {
      end("untraced", SIDE_BY_SIDE);
      Surroundings.doubt(SIDE_BY_SIDE);
    }
    if (request.alone != null && current != null) {
      hadCompany = true;
      return;
    }
    flush();
    current = new Test();
    current.id = id;
    current.file = request.fileOf(className);
    current.isWanted = current.file != null && wants(id);
    seen.add(id);
    if (current.isWanted) {
      write(Json.object("event", "start", "test", request.prefix + id, "file", current.file));
    } else if (request.alone != null) {
      hadCompany = true;
      current = null;
    }
  }

  synchronized void end(String verdict, Object cause) {
    if (current != null) {
      claim();
      if (current.verdict == null) {
        current.verdict = verdict;
        current.detail = describe(cause);
      }
    }
  }

  /** Reports a test that its framework never started. False if it did start, or is not wanted. */
  synchronized boolean neverStarted(String id, String className, String verdict, Object cause) {
    if (!wants(id)) {
      return false;
    }
    // A class's set-up is kept for the first test that runs.
    setUp();
    Set<Long> kept = Set.copyOf(setUp);
    start(id, className);
    end(verdict, cause);
    if (verdict.equals(SKIPPED) && current != null) {
      current.pairs.clear();
      setUp.addAll(kept);
    }
    return true;
  }

  /** What ran since the last test was its tear-down, which may have failed. */
  synchronized void tornDown(Throwable failure) {
    if (current == null) {
      loaded();
      return;
    }
    claim();
    if (failure != null && PASSED.equals(current.verdict)) {
      current.verdict = FAILED;
      current.detail = describe(failure);
    }
  }

  /** Writes the result that is held back. An isolated test's waits for the end of the run. */
  synchronized void flush() {
    if (request.alone == null) {
      writeCurrent();
    }
  }

  synchronized void problem(String className, Throwable cause) {
    String reason = "its file could not be loaded";
    write(
        Json.object(
            "event",
            "problem",
            "reason",
            reason,
            "file",
            request.fileOf(className),
            "detail",
            describe(cause)));
  }

  synchronized void done() {
    write(Json.object("event", "done"));
  }

  @Override
  public synchronized void close() throws IOException {
    tornDown(null);
    if (request.alone != null && current == null) {
      neverStarted(
          request.alone,
          request.classes.keySet().iterator().next(),
          FAILED,
          "The runner did not find it when it was asked for alone.");
    }
    writeCurrent();
    events.close();
  }

  private void claim() {
    setUp();
    current.pairs.addAll(setUp);
    setUp.clear();
    current.arguments.addAll(take(Surroundings.ARGUMENTS));
    current.doubts.addAll(take(Surroundings.DOUBTS));
  }

  private void writeCurrent() {
    Test test = current;
    current = null;
    if (test == null || !test.isWanted) {
      return;
    }
    if (hadCompany) {
      test.doubts.add("Its runner cannot run it alone.");
    } else if (PASSED.equals(test.verdict) && test.pairs.isEmpty()) {
      test.doubts.add(
          "None of the project's code was seen to run, perhaps because its runner loads a copy of the probe.");
    }
    if (!test.doubts.isEmpty() && PASSED.equals(test.verdict)) {
      test.verdict = "untraced";
      test.detail = test.doubts.get(0);
    }
    Set<Integer> entered = new TreeSet<>();
    for (long pair : test.pairs) {
      if (!isNode(pair >> Integer.SIZE)) {
        entered.add((int) pair - 1);
      }
    }
    write(
        Json.object(
            "event",
            "end",
            "test",
            request.prefix + test.id,
            "file",
            test.file,
            "verdict",
            test.verdict == null ? FAILED : test.verdict,
            "detail",
            test.detail,
            "edges",
            edges(test.pairs),
            "entered",
            entered,
            "calls",
            Integer.getInteger("traceeval.mostCalls") == null ? null : 0,
            "parameters",
            String.join(", ", test.arguments),
            "reads",
            reads(),
            "influences",
            take(Surroundings.INFLUENCES)));
  }

  private static List<String> reads() {
    List<String> files = new ArrayList<>();
    for (String name : take(Surroundings.OPENED)) {
      if (!name.endsWith(".class") && !name.endsWith(".jar")) {
        files.add(new File(name).getAbsolutePath());
      }
    }
    return files;
  }

  /** The probe numbers nodes from 1, and the core from 0. */
  private static List<List<Integer>> edges(Set<Long> pairs) {
    List<List<Integer>> edges = new ArrayList<>();
    for (long pair : pairs) {
      if (isNode(pair >> Integer.SIZE)) {
        edges.add(List.of((int) (pair >> Integer.SIZE) - 1, (int) pair - 1));
      }
    }
    return edges;
  }

  private static boolean isNode(long number) {
    return number != Report.NO_NODE && number != Surroundings.UNWRITTEN_INITIALIZER;
  }

  private static List<String> take(Collection<String> shared) {
    List<String> taken = new ArrayList<>();
    for (Iterator<String> items = shared.iterator(); items.hasNext(); items.remove()) {
      taken.add(items.next());
    }
    return taken;
  }

  /** An exception's own methods may be the project's, and their calls belong to no test. */
  private static String describe(Object cause) {
    if (!(cause instanceof Throwable)) {
      return cause == null ? "" : cause.toString();
    }
    Throwable root = (Throwable) cause;
    for (int depth = 0; depth < 20 && root.getCause() != null; depth++) {
      root = root.getCause();
    }
    String text = shortened(cause) + (root == cause ? "" : "\nCaused by " + shortened(root));
    Report.discard();
    return text;
  }

  private static String shortened(Object error) {
    String text = error.toString();
    return text.substring(0, Math.min(text.length(), 480));
  }

  private void write(String line) {
    try {
      events.write(line.getBytes(StandardCharsets.UTF_8));
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }
}
