package traceeval.agent.runner;

import java.io.File;
import java.io.IOException;
import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TimeZone;

/** Runs a project's tests under the frameworks that it has. The argument is a {@link Request}. */
public final class Main {
  /** The classes of earlier tests are seldom unloaded, so one JVM runs no more than this. */
  private static final int MOST_ISOLATED = 16;

  private Main() {}

  public static void main(String[] arguments) {
    int status = 1;
    try {
      Request request = new Request(arguments[0], null);
      Journal journal = new Journal(request);
      if (request.all("alone").isEmpty()) {
        run(arguments[0], null);
      } else {
        runIsolated(arguments[0], request.all("alone"));
      }
      journal.done();
      status = 0;
    } catch (IOException | ReflectiveOperationException | RuntimeException | Error error) {
      error.printStackTrace();
    } finally {
      // A test's threads and exit hooks could keep the JVM alive.
      Runtime.getRuntime().halt(status);
    }
  }

  /**
   * The first test has the JVM as it started. Each later one loads the whole class path anew, so
   * that only the JDK is warm, and runs only if nothing shows of the tests before it.
   */
  private static void runIsolated(String request, List<String> tests)
      throws IOException, ReflectiveOperationException {
    List<URL> classPath = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
      classPath.add(new File(entry).toURI().toURL());
    }
    List<Object> settings = settings();
    Set<Thread> threads = Thread.getAllStackTraces().keySet();
    run(request, tests.get(0));
    for (String test : tests.subList(1, Math.min(tests.size(), MOST_ISOLATED))) {
      if (!settings.equals(settings())
          || !threads.containsAll(Thread.getAllStackTraces().keySet())) {
        return;
      }
      ClassLoader fresh =
          new URLClassLoader(classPath.toArray(new URL[0]), ClassLoader.getPlatformClassLoader());
      Thread.currentThread().setContextClassLoader(fresh);
      fresh
          .loadClass(Main.class.getName())
          .getMethod("run", String.class, String.class)
          .invoke(null, request, test);
    }
  }

  private static List<Object> settings() {
    // First, because it sets a property.
    TimeZone zone = TimeZone.getDefault();
    Map<Object, Object> properties = new HashMap<>(System.getProperties());
    properties.keySet().removeIf(name -> name.toString().startsWith("sun."));
    return Arrays.asList(
        zone,
        properties,
        Locale.getDefault(),
        System.in,
        System.out,
        System.err,
        Thread.getDefaultUncaughtExceptionHandler());
  }

  /** Runs the one test, or without one all that the request wants. */
  public static void run(String requestFile, String alone) throws IOException {
    Request request = new Request(requestFile, alone);
    List<Class<?>> all = new ArrayList<>();
    List<Class<?>> junit4 = new ArrayList<>();
    List<Class<?>> testNg = new ArrayList<>();
    try (Journal journal = new Journal(request)) {
      for (String name : request.classes.keySet()) {
        try {
          Class<?> type = Class.forName(name, false, Main.class.getClassLoader());
          if (!Modifier.isAbstract(type.getModifiers())) {
            if (uses(
                type, "org.junit.Test", "org.junit.runner.RunWith", "junit.framework.TestCase")) {
              junit4.add(type);
            } else if (uses(type, "org.testng.annotations.Test")) {
              testNg.add(type);
            }
            all.add(type);
          }
        } catch (ClassNotFoundException notCompiled) {
          continue; // The build leaves its file out.
        } catch (LinkageError error) {
          journal.problem(name, error);
        }
      }
      if (!request.all("platform").isEmpty()) {
        new Platform(request, journal).run(all);
      }
      for (Class<?> type : junit4) {
        new JUnit4(request, journal, type).run();
      }
      for (Class<?> type : testNg) {
        new TestNg(request, journal, type).run();
      }
    }
  }

  /** Whether it extends one of these, or has or inherits one as an annotation. */
  private static boolean uses(Class<?> type, String... names) {
    List<String> wanted = List.of(names);
    for (Class<?> each = type; each != null; each = each.getSuperclass()) {
      List<AnnotatedElement> elements = new ArrayList<>(List.of(each.getDeclaredMethods()));
      elements.add(each);
      for (AnnotatedElement element : elements) {
        for (Annotation annotation : element.getDeclaredAnnotations()) {
          if (wanted.contains(annotation.annotationType().getName())) {
            return true;
          }
        }
      }
      if (wanted.contains(each.getName())) {
        return true;
      }
    }
    return false;
  }
}
