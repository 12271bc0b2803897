package traceeval.agent.runtime;

import java.io.File;
import java.nio.file.Path;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * What a test rests on besides its calls. Inserted code adds to it, and the runner takes from it.
 */
public final class Surroundings {
  /** The number of a static initializer that nobody wrote. It hides the frames beneath it too. */
  public static final int UNWRITTEN_INITIALIZER = Integer.MAX_VALUE;

  /** Why the graph may lack calls. */
  public static final Set<String> DOUBTS = ConcurrentHashMap.newKeySet();

  public static final Set<String> INFLUENCES = ConcurrentHashMap.newKeySet();

  /** The files that were opened, as they were named. */
  public static final Set<String> OPENED = ConcurrentHashMap.newKeySet();

  /** The values that the runner passed to the test, as text. */
  public static final Queue<String> ARGUMENTS = new ConcurrentLinkedQueue<>();

  private Surroundings() {}

  public static void doubt(String why) {
    DOUBTS.add(why);
  }

  public static void influence(String kind) {
    INFLUENCES.add(kind);
  }

  public static void given(Object[] values) {
    for (Object value : values) {
      ARGUMENTS.add(Literals.of(value));
    }
  }

  /** Called from the JDK's own classes, so it calls no method that a project could override. */
  public static void opened(Object file) {
    if ((file instanceof File || file instanceof Path)
        && file.getClass().getClassLoader() == null) {
      OPENED.add(file.toString());
    }
  }
}
