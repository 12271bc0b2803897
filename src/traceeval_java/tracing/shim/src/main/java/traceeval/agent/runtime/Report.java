package traceeval.agent.runtime;

import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Writes the report by which the graph leaves the JVM, in the format of the core's reader. Nodes
 * are numbered from 1. Each record is written at once, since the JVM may halt at any time.
 */
public final class Report {
  /** Stands for the caller of a node that has none. */
  public static final int NO_NODE = 0;

  /** The JVM is ended at its first call past this many. Zero unless the run logs its calls. */
  static final int MOST_CALLS = Integer.getInteger("traceeval.mostCalls", 0);

  static final boolean LOGS_CALLS = MOST_CALLS > 0;

  private static final char OPENED = 'o';
  private static final char EDGE = 'e';
  private static final char WHOLE = 'w';
  private static final char LOST = 'l';
  private static final char STARTED_PROCESS = 'p';
  private static final char READ_CLOCK = 'c';
  private static final char CALLS = 'k';

  private static final int FAILURE_STATUS = 70;

  private static final int RECENT_SIZE = 1 << 14;
  private static final int SPREAD = 181;

  /** Spares most calls the lock. A race can only cause a second look at WRITTEN. */
  private static final long[] RECENT = new long[RECENT_SIZE];

  private static final Set<Long> WRITTEN = new HashSet<>();

  /** By their letter, the notes that have been written. */
  private static final boolean[] NOTED = new boolean[Byte.MAX_VALUE];

  /** Has room for a letter, two numbers, the space between them and a zero. */
  private static final byte[] EDGE_RECORD = new byte[24];

  /** Null in a test run, or a JVM that the program started. An interrupt would close a channel. */
  private static FileOutputStream out;

  /** The nodes that started with none beneath. Null unless a test runner asks for them. */
  private static Set<Long> roots;

  /** How many bodies have started. Null unless the tracer asks. */
  private static AtomicLong calls;

  private Report() {}

  /** At the JVM's shutdown, the count goes into the report. */
  static void countCalls() {
    calls = new AtomicLong();
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread("traceeval") {
              @Override
              public void run() {
                try {
                  write(CALLS, calls.toString());
                } catch (IOException error) {
                  throw fail(error);
                }
              }
            });
  }

  /** From now on, what is witnessed waits for {@link #take}. */
  static void collect() {
    roots = new HashSet<>();
  }

  /** The pairs since the last call, in which a caller of 0 stands for none. They count anew. */
  public static synchronized Set<Long> take() {
    Set<Long> pairs = new HashSet<>(WRITTEN);
    pairs.addAll(roots);
    WRITTEN.clear();
    roots.clear();
    Arrays.fill(RECENT, 0);
    if (LOGS_CALLS) {
      CallFiles.keep();
    }
    return pairs;
  }

  /** As {@link #take}, for calls that belong to no test, and so leave the call log. */
  public static synchronized Set<Long> discard() {
    if (LOGS_CALLS) {
      CallFiles.discard();
    }
    return take();
  }

  static void open(File file) throws IOException {
    out = new FileOutputStream(file, true);
    note(OPENED);
    note(WHOLE);
  }

  static void edge(int caller, int callee) {
    if (calls != null) {
      calls.incrementAndGet();
    }
    long pair = (long) caller << Integer.SIZE | callee;
    int slot = (caller * SPREAD + callee) & (RECENT_SIZE - 1);
    if (RECENT[slot] != pair) {
      witness(pair, slot, caller != NO_NODE);
    }
  }

  private static synchronized void witness(long pair, int slot, boolean hasCaller) {
    if (hasCaller) {
      writeOnce(pair);
    } else if (roots != null) {
      roots.add(pair);
    }
    RECENT[slot] = pair;
  }

  /** Inserted after the calls that start a process. */
  public static void startedProcess() {
    note(STARTED_PROCESS);
  }

  static void readClock() {
    note(READ_CLOCK);
  }

  /** Ends the JVM, because the program could catch anything thrown and go on unseen. */
  static Error fail(Throwable cause) {
    try {
      new FileOutputStream(FileDescriptor.err)
          .write(("\ntraceeval agent failed: " + cause + "\n").getBytes(StandardCharsets.UTF_8));
    } catch (IOException | SecurityException unavailable) {
      cause.addSuppressed(unavailable);
    }
    try {
      write(LOST, "the agent could not go on.");
    } catch (IOException unavailable) {
      cause.addSuppressed(unavailable);
    }
    Runtime.getRuntime().halt(FAILURE_STATUS);
    return new AssertionError(cause);
  }

  private static synchronized void writeOnce(long pair) {
    if (!WRITTEN.contains(pair)) {
      try {
        writeEdge(pair);
      } catch (IOException error) {
        throw fail(error);
      }
      // Only now: a stack overflow may have cut the writing short.
      WRITTEN.add(pair);
    }
  }

  private static synchronized void note(char letter) {
    if (out != null && !NOTED[letter]) {
      try {
        out.write(new byte[] {(byte) letter, 0});
      } catch (IOException error) {
        throw fail(error);
      }
      NOTED[letter] = true;
    }
  }

  private static synchronized void write(char letter, String text) throws IOException {
    if (out != null) {
      out.write((letter + text + '\0').getBytes(StandardCharsets.UTF_8));
    }
  }

  /** Makes no string, since the stack or the heap may be nearly full. */
  private static void writeEdge(long pair) throws IOException {
    if (out != null) {
      int start = digitsBefore(EDGE_RECORD.length - 1, (int) pair);
      EDGE_RECORD[--start] = ' ';
      start = digitsBefore(start, (int) (pair >>> Integer.SIZE));
      EDGE_RECORD[--start] = EDGE;
      out.write(EDGE_RECORD, start, EDGE_RECORD.length - start);
    }
  }

  /** Puts a node's number into the edge's record, and returns where it starts. */
  private static int digitsBefore(int end, int node) {
    int start = end;
    for (int rest = node; rest > 0; rest /= 10) {
      EDGE_RECORD[--start] = (byte) ('0' + rest % 10);
    }
    return start;
  }
}
