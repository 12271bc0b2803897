package traceeval.agent.runner;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.experimental.categories.Category;
import org.junit.runner.Description;
import org.junit.runner.Runner;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.manipulation.NoTestsRemainException;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;
import org.junit.runner.notification.RunNotifier;

/** Runs one class under JUnit 4, which also runs the tests of JUnit 3. */
final class JUnit4 extends RunListener {
  private final Request request;
  private final Journal journal;
  private final Class<?> type;
  private final Map<Description, String> ids = new LinkedHashMap<>();
  private final List<Description> wanted = new ArrayList<>();
  private Description running;
  private String verdict;
  private Throwable cause;

  JUnit4(Request request, Journal journal, Class<?> type) {
    this.request = request;
    this.journal = journal;
    this.type = type;
  }

  void run() {
    String name = type.getName();
    if (request.alone != null
        && (!request.alone.startsWith(name) || !journal.wants(request.alone))) {
      return;
    }
    journal.enter(name);
    Runner runner = org.junit.runner.Request.aClass(type).getRunner();
    collect(runner.getDescription(), "", List.of());
    if (!wanted.isEmpty() && junit.framework.TestCase.class.isAssignableFrom(type)) {
      journal.setUp(); // JUnit 3 calls the tests' constructors while it collects them.
    }
    journal.loaded();
    if (wanted.isEmpty()) {
      return;
    }
    try {
      if (wanted.size() < ids.size()) {
        new Wanted().apply(runner);
      }
    } catch (NoTestsRemainException none) {
      return;
    }
    RunNotifier notifier = new RunNotifier();
    notifier.addListener(this);
    runner.run(notifier);
    journal.tornDown(null);
    journal.flush();
  }

  /** A case is named by its position, since the name of its values may repeat or vary. */
  private void collect(Description test, String position, List<String> inherited) {
    List<String> categories = new ArrayList<>(inherited);
    if (!request.all("tag").isEmpty() || !request.all("not tag").isEmpty()) {
      Category own = test.getAnnotation(Category.class);
      for (Class<?> each : own == null ? new Class<?>[0] : own.value()) {
        categories.add(each.getName());
      }
    }
    List<Description> children = test.getChildren();
    for (int i = 0; i < children.size(); i++) {
      boolean isCase =
          children.get(i).getDisplayName().startsWith("[") && children.get(i).isSuite();
      collect(children.get(i), isCase ? position + "[" + i + "]" : position, categories);
    }
    if (test.isTest() && !ids.containsKey(test)) {
      String id = idOf(test, position);
      ids.put(test, id);
      boolean isTagged =
          request.all("tag").isEmpty() || !Collections.disjoint(request.all("tag"), categories);
      // The members of a suite run as classes of their own.
      if (isTagged
          && Collections.disjoint(request.all("not tag"), categories)
          && isOwn(test)
          && journal.wants(id)) {
        wanted.add(test);
      }
    }
  }

  private boolean isOwn(Description test) {
    return test.getClassName().startsWith(type.getName())
        || request.fileOf(test.getClassName()) == null;
  }

  private String idOf(Description test, String position) {
    String method = test.getMethodName() == null ? test.getDisplayName() : test.getMethodName();
    String owner =
        test.getClassName().startsWith(type.getName()) ? test.getClassName() : type.getName();
    if (method.equals(owner)) {
      return owner;
    }
    String name = position.isEmpty() ? method : method.replaceFirst("(?s)\\[.*", "") + position;
    return owner + "#" + name.replaceAll("\\p{Cntrl}", " ");
  }

  @Override
  public void testStarted(Description test) {
    running = test;
    verdict = Journal.PASSED;
    cause = null;
    journal.start(ids.containsKey(test) ? ids.get(test) : idOf(test, ""), type.getName());
  }

  @Override
  public void testFinished(Description test) {
    running = null;
    journal.end(verdict, cause);
  }

  @Override
  public void testFailure(Failure failure) {
    stopped(failure.getDescription(), Journal.FAILED, failure.getException());
  }

  @Override
  public void testAssumptionFailure(Failure failure) {
    stopped(failure.getDescription(), Journal.SKIPPED, failure.getException());
  }

  @Override
  public void testIgnored(Description test) {
    stopped(test, Journal.SKIPPED, null);
  }

  private void stopped(Description test, String how, Throwable why) {
    if (running == null) {
      if (!neverStarted(test, how, why) && how.equals(Journal.FAILED)) {
        journal.tornDown(why);
      }
    } else if (cause == null) {
      verdict = how;
      cause = why;
    }
  }

  private boolean neverStarted(Description around, String how, Throwable why) {
    boolean found = false;
    for (Description test : wanted) {
      found |= holds(around, test) && journal.neverStarted(ids.get(test), type.getName(), how, why);
    }
    return found;
  }

  private static boolean holds(Description around, Description test) {
    return around.equals(test)
        || around.getChildren().stream().anyMatch(child -> holds(child, test));
  }

  private final class Wanted extends Filter {
    @Override
    public boolean shouldRun(Description test) {
      return wanted.contains(test) || test.getChildren().stream().anyMatch(this::shouldRun);
    }

    @Override
    public String describe() {
      return "the tests to record";
    }
  }
}
