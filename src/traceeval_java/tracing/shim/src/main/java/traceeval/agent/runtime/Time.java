package traceeval.agent.runtime;

import java.time.Clock;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Calendar;
import java.util.concurrent.atomic.AtomicLong;

/** The clock that a traced program reads, which the seed sets. Each reading is reported. */
public final class Time {
  private static final AtomicLong lateMillis = new AtomicLong();
  private static long aheadMillis;
  private static long oversleepMillis;

  private Time() {}

  static void startAt(long seconds, long oversleep) {
    aheadMillis = seconds * 1000 - System.currentTimeMillis();
    oversleepMillis = oversleep;
  }

  public static void wakeLate() {
    lateMillis.addAndGet(oversleepMillis);
  }

  public static long nanos() {
    return System.nanoTime() + lateMillis.get() * 1_000_000;
  }

  public static long millis() {
    Report.readClock();
    return System.currentTimeMillis() + aheadMillis + lateMillis.get();
  }

  public static Clock clock() {
    return shifted(Clock.systemDefaultZone());
  }

  public static Clock clock(ZoneId zone) {
    return shifted(Clock.system(zone));
  }

  public static Clock shifted(Clock real) {
    Report.readClock();
    return Clock.offset(real, Duration.ofMillis(aheadMillis + lateMillis.get()));
  }

  public static void set(Calendar fresh) {
    fresh.setTimeInMillis(millis());
  }
}
