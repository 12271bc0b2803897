package traceeval.agent.runtime;

import java.io.File;
import java.io.IOException;
import java.lang.instrument.Instrumentation;

/**
 * Starts in the traced JVM before the program does.
 *
 * <p>It installs no class transformer: the classes come instrumented from the compiler. The JVM
 * ignores a transformer that fails, as one must near a stack overflow, and calls would go unseen.
 */
public final class Agent {
  private static final int HASHES_PER_SEED = 101;
  private static final int DISTINCT_SEEDS = 997;

  private Agent() {}

  /**
   * The argument is the seed, the engine and the folder of the tracer's files, with commas. The JVM
   * tries this signature first, and is slow to fall back on the shorter one.
   */
  public static void premain(String argument, Instrumentation unused) throws IOException {
    String[] settings = argument.split(",", 3);
    File folder = new File(settings[2]);
    RealStack.load(new File(folder, "frames"));
    Report.open(new File(folder, "report"));
    Long clock = Long.getLong("traceeval.clock");
    if (clock != null) {
      Time.startAt(clock, Long.getLong("traceeval.oversleep"));
    }
    if (Boolean.getBoolean("traceeval.counts")) {
      Report.countCalls();
    }
    prepare(Integer.parseInt(settings[0]), settings[1]);
  }

  static void prepare(int seed, String engine) throws IOException {
    if (Report.LOGS_CALLS) {
      CallFiles.open(System.getProperty("traceeval.calls"));
      OpenCalls.ofThisThread();
    }
    if (engine.equals("probe")) {
      Probe.ofThisThread();
    } else {
      // Its classes could not be initialized later, if the stack were nearly full.
      RealStack.nearestCaller();
    }
    // Identity hashes repeat from run to run, which would hide a graph's dependence on them.
    for (int i = seed % DISTINCT_SEEDS * HASHES_PER_SEED; i > 0; i--) {
      System.identityHashCode(new Object());
    }
  }
}
