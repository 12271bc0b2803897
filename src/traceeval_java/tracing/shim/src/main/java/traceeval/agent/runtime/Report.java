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
 * The tracer's channel: a file of pairs of big-endian ints, caller and callee, numbered from 1. A
 * pair whose caller is 0 is an event. Each is written at once, since the JVM may halt at any time.
 */
public final class Report {
  /** Stands for the caller of a node that has none. */
  public static final int NO_NODE = 0;

  /** The JVM is ended at its first call past this many. Zero unless the run logs its calls. */
  static final int MOST_CALLS = Integer.getInteger("traceeval.mostCalls", 0);

  static final boolean LOGS_CALLS = MOST_CALLS > 0;

  private static final int OPENED = 1;
  private static final int STARTED_PROCESS = 2;
  private static final int FAILED = 3;
  private static final int READ_CLOCK = 4;
  private static final int FAILURE_STATUS = 70;

  private static final int RECENT_SIZE = 1 << 14;
  private static final int SPREAD = 181;

  /** Spares most calls the lock. A race can only cause a second look at WRITTEN. */
  private static final long[] RECENT = new long[RECENT_SIZE];

  private static final Set<Long> WRITTEN = new HashSet<>();
  private static final byte[] PAIR = new byte[Long.BYTES];

  /** Null in a test run, or a JVM that the program started. An interrupt would close a channel. */
  private static FileOutputStream out;

  /** The nodes that started with none beneath. Null unless a test runner asks for them. */
  private static Set<Long> roots;

  /** How many bodies have started. Null unless the tracer asks. */
  private static AtomicLong calls;

  private Report() {}

  /** At the JVM's shutdown, the count goes into this file. */
  static void countCalls(File file) {
    calls = new AtomicLong();
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread("traceeval") {
              @Override
              public void run() {
                try (FileOutputStream count = new FileOutputStream(file)) {
                  count.write(calls.toString().getBytes(StandardCharsets.UTF_8));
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
    writeOnce(OPENED);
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
    writeOnce(STARTED_PROCESS);
  }

  static void readClock() {
    writeOnce(READ_CLOCK);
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
      write(FAILED);
    } catch (IOException unavailable) {
      cause.addSuppressed(unavailable);
    }
    Runtime.getRuntime().halt(FAILURE_STATUS);
    return new AssertionError(cause);
  }

  private static synchronized void writeOnce(long pair) {
    if (!WRITTEN.contains(pair)) {
      try {
        write(pair);
      } catch (IOException error) {
        throw fail(error);
      }
      // Only now: a stack overflow may have cut the writing short.
      WRITTEN.add(pair);
    }
  }

  private static synchronized void write(long pair) throws IOException {
    for (int i = 0; i < Long.BYTES; i++) {
      PAIR[i] = (byte) (pair >>> (Long.SIZE - Byte.SIZE * (i + 1)));
    }
    if (out != null) {
      out.write(PAIR);
    }
  }
}
