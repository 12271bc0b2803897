package traceeval.agent.runner;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.platform.engine.DiscoverySelector;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.UniqueId;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.EngineFilter;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.LauncherDiscoveryRequest;
import org.junit.platform.launcher.TagFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/**
 * Runs tests on the JUnit Platform, for JUnit 5 and 6. It keeps to what all their versions have.
 *
 * <p>An id is {@code pkg.Class$Nested#method(int)[2]}, where the brackets number a case.
 */
final class Platform implements TestExecutionListener {
  private static final Pattern STEP =
      Pattern.compile("\\[(\\d+)]|\\$([^$#\\[]+)|#([^(\\[]+)(\\([^)]*\\))?");

  private final Request request;
  private final Journal journal;
  private TestPlan plan;

  Platform(Request request, Journal journal) {
    this.request = request;
    this.journal = journal;
  }

  void run(List<Class<?>> classes) {
    Launcher launcher = LauncherFactory.create();
    List<DiscoverySelector> selectors = new ArrayList<>();
    classes.forEach(type -> selectors.add(DiscoverySelectors.selectClass(type)));
    if (!request.wantsAll()) {
      TestPlan all = launcher.discover(discovery(selectors));
      selectors.clear();
      for (TestIdentifier engine : all.getRoots()) {
        for (TestIdentifier each : all.getDescendants(engine)) {
          if (all.getChildren(each).isEmpty()) {
            select(UniqueId.parse(each.getUniqueId()), each.isTest(), selectors);
          }
        }
      }
    }
    if (!selectors.isEmpty()) {
      launcher.execute(discovery(selectors), this);
    }
  }

  private LauncherDiscoveryRequest discovery(List<DiscoverySelector> selectors) {
    LauncherDiscoveryRequestBuilder builder =
        LauncherDiscoveryRequestBuilder.request()
            .selectors(selectors)
            .filters(EngineFilter.includeEngines("junit-jupiter"))
            .configurationParameter("junit.jupiter.execution.parallel.enabled", "false");
    if (!request.all("tag").isEmpty()) {
      builder.filters(TagFilter.includeTags(request.all("tag")));
    }
    if (!request.all("not tag").isEmpty()) {
      builder.filters(TagFilter.excludeTags(request.all("not tag")));
    }
    return builder.build();
  }

  /** What is no test has cases, which exist only once it runs. */
  private void select(UniqueId unique, boolean isTest, List<DiscoverySelector> selectors) {
    String id = idOf(unique);
    if (request.wants(id) && (isTest || !request.hasBegun(id))) {
      selectors.add(DiscoverySelectors.selectUniqueId(unique));
    } else if (!isTest && request.alone != null && request.alone.startsWith(id + "[")) {
      selectors.add(
          DiscoverySelectors.selectUniqueId(
              followed(unique, request.alone.substring(id.length()))));
    } else if (!isTest && request.alone == null) {
      for (int number = 1; number <= request.mostCases(); number++) {
        String step = id + "[" + number + "]";
        if (request.hasBegun(step) && lastType(unique).matches("test-factory|dynamic-container")) {
          select(caseOf(unique, "#" + number, false), false, selectors);
        } else if (request.wants(step) && !request.hasBegun(step)) {
          selectors.add(DiscoverySelectors.selectUniqueId(caseOf(unique, "#" + number, true)));
          selectors.add(DiscoverySelectors.selectUniqueId(caseOf(unique, "#" + number, false)));
        }
      }
    }
  }

  private static UniqueId followed(UniqueId start, String rest) {
    UniqueId unique = start;
    for (Matcher step = STEP.matcher(rest); step.find(); ) {
      boolean isLast = step.end() == rest.length();
      if (step.group(1) != null) {
        unique = caseOf(unique, "#" + step.group(1), isLast);
      } else if (step.group(2) != null) {
        unique = unique.append("nested-class", step.group(2));
      } else {
        unique =
            unique.append(
                isLast ? "method" : "test-template",
                step.group(3) + (step.group(4) == null ? "()" : step.group(4)));
      }
    }
    return unique;
  }

  private static UniqueId caseOf(UniqueId parent, String number, boolean isTest) {
    String type = lastType(parent);
    if (type.endsWith("-template")) {
      return parent.append(type.replace("nested-", "") + "-invocation", number);
    }
    return parent.append(isTest ? "dynamic-test" : "dynamic-container", number);
  }

  private static String lastType(UniqueId unique) {
    return unique.getSegments().get(unique.getSegments().size() - 1).getType();
  }

  private static String idOf(UniqueId unique) {
    StringBuilder id = new StringBuilder();
    for (UniqueId.Segment segment : unique.getSegments().subList(1, unique.getSegments().size())) {
      String value = segment.getValue();
      if (value.startsWith("#")) {
        id.append('[').append(value.substring(1)).append(']');
      } else if (value.endsWith(")")) {
        id.append('#').append(value.replace("()", ""));
      } else {
        id.append(id.length() == 0 ? "" : "$").append(value);
      }
    }
    return id.toString();
  }

  private static String classOf(UniqueId unique) {
    return unique.getSegments().get(1).getValue();
  }

  @Override
  public void testPlanExecutionStarted(TestPlan started) {
    plan = started;
    journal.loaded();
  }

  @Override
  public void dynamicTestRegistered(TestIdentifier test) {
    String type = lastType(UniqueId.parse(test.getUniqueId()));
    if (type.equals("test-template-invocation")) {
      journal.loaded(); // Its arguments have just been made.
    } else if (type.endsWith("-invocation")) {
      journal.setUpOrLoaded();
    }
  }

  @Override
  public void executionStarted(TestIdentifier test) {
    UniqueId unique = UniqueId.parse(test.getUniqueId());
    if (test.isTest()) {
      journal.start(idOf(unique), classOf(unique));
    } else if (unique.getSegments().size() > 1) {
      journal.flush();
      journal.enter(classOf(unique));
      if (lastType(unique).equals("test-template")) {
        journal.setUp();
      }
    }
  }

  @Override
  public void executionSkipped(TestIdentifier test, String reason) {
    neverStarted(test, Journal.SKIPPED, reason);
  }

  @Override
  public void executionFinished(TestIdentifier test, TestExecutionResult result) {
    Throwable cause = result.getThrowable().orElse(null);
    boolean hasFailed = result.getStatus() == TestExecutionResult.Status.FAILED;
    String verdict = hasFailed ? Journal.FAILED : cause == null ? Journal.PASSED : Journal.SKIPPED;
    UniqueId unique = UniqueId.parse(test.getUniqueId());
    if (test.isTest()) {
      journal.end(verdict, cause);
    } else if (cause != null && neverStarted(test, verdict, cause)) {
      journal.flush();
    } else if (lastType(unique).equals("test-template")) {
      journal.loaded();
    } else {
      journal.tornDown(hasFailed ? cause : null);
      if (unique.getSegments().size() <= 2) {
        journal.flush();
      }
    }
  }

  /** Reports the tests in it that did not start, and tells whether there were any. */
  private boolean neverStarted(TestIdentifier around, String verdict, Object cause) {
    UniqueId unique = UniqueId.parse(around.getUniqueId());
    if (plan.getChildren(around).isEmpty() && unique.getSegments().size() > 1) {
      String id = idOf(unique);
      boolean isCase = request.alone != null && request.alone.startsWith(id + "[");
      return !request.hasBegun(id)
          && journal.neverStarted(isCase ? request.alone : id, classOf(unique), verdict, cause);
    }
    boolean found = false;
    for (TestIdentifier child : plan.getChildren(around)) {
      found |= neverStarted(child, verdict, cause);
    }
    return found;
  }
}
