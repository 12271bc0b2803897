package traceeval.agent.runtime;

import java.time.Clock;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Calendar;

/** The clock that a traced program reads, which the seed sets. Each reading is reported. */
public final class Time {
  private static long aheadMillis;

  private Time() {}

  static void startAt(long seconds) {
    aheadMillis = seconds * 1000 - System.currentTimeMillis();
  }

  public static long millis() {
    Report.readClock();
    return System.currentTimeMillis() + aheadMillis;
  }

  public static Clock clock() {
    return shifted(Clock.systemDefaultZone());
  }

  public static Clock clock(ZoneId zone) {
    return shifted(Clock.system(zone));
  }

  public static Clock shifted(Clock real) {
    Report.readClock();
    return Clock.offset(real, Duration.ofMillis(aheadMillis));
  }

  public static void set(Calendar fresh) {
    fresh.setTimeInMillis(millis());
  }
}
