package traceeval.agent.runner;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.testng.IInvokedMethod;
import org.testng.IInvokedMethodListener;
import org.testng.IMethodInstance;
import org.testng.IMethodInterceptor;
import org.testng.ITestContext;
import org.testng.ITestListener;
import org.testng.ITestNGListener;
import org.testng.ITestNGMethod;
import org.testng.ITestResult;
import org.testng.TestNG;
import org.testng.TestNGException;
import org.testng.annotations.Test;

/** Runs one class under TestNG. It overrides every method that TestNG 6 leaves abstract. */
final class TestNg implements IMethodInterceptor, IInvokedMethodListener, ITestListener {
  private final Request request;
  private final Journal journal;
  private final Class<?> type;

  /** By test, the numbers of the cases that are to run, where that is not all of them. */
  private final Map<String, List<Integer>> chosen = new HashMap<>();

  private final Map<String, Integer> started = new HashMap<>();
  private boolean isRunning;

  TestNg(Request request, Journal journal, Class<?> type) {
    this.request = request;
    this.journal = journal;
    this.type = type;
  }

  void run() {
    if (request.alone != null && !request.alone.startsWith(type.getName() + "#")) {
      return;
    }
    journal.enter(type.getName());
    TestNG runner = new TestNG(false);
    runner.setVerbose(0);
    runner.setDataProviderThreadCount(1); // Cases are told apart by the order in which they start.
    runner.setTestClasses(new Class<?>[] {type});
    if (!request.all("tag").isEmpty()) {
      runner.setGroups(String.join(",", request.all("tag")));
    }
    if (!request.all("not tag").isEmpty()) {
      runner.setExcludedGroups(String.join(",", request.all("not tag")));
    }
    listenTo(runner);
    try {
      runner.run();
    } catch (TestNGException error) {
      journal.problem(type.getName(), error);
    }
    journal.tornDown(null);
    journal.flush();
  }

  @SuppressWarnings("deprecation")
  private void listenTo(TestNG runner) {
    try {
      runner.addListener((ITestNGListener) this);
    } catch (NoSuchMethodError inEarlyTestNg6) {
      runner.addListener((Object) this);
    }
  }

  @Override
  public List<IMethodInstance> intercept(List<IMethodInstance> methods, ITestContext context) {
    journal.setUp();
    List<IMethodInstance> wanted = new ArrayList<>();
    for (IMethodInstance each : methods) {
      ITestNGMethod method = each.getMethod();
      String id = idOf(method);
      List<Integer> cases = new ArrayList<>();
      if (request.wants(id) && !request.hasBegun(id)) {
        wanted.add(each);
      } else if (hasProvider(method)) {
        for (int number = 0; number < request.mostCases(); number++) {
          if (request.wants(id + "[" + number + "]")) {
            cases.add(number);
          }
        }
      }
      if (!cases.isEmpty()) {
        method.setInvocationNumbers(cases);
        chosen.put(id, cases);
        wanted.add(each);
      }
    }
    return wanted;
  }

  private static boolean hasProvider(ITestNGMethod method) {
    Test test = method.getConstructorOrMethod().getMethod().getAnnotation(Test.class);
    return test != null && !test.dataProvider().isEmpty();
  }

  private static String idOf(ITestNGMethod method) {
    return method.getTestClass().getName() + "#" + method.getMethodName();
  }

  private String nextId(ITestNGMethod method) {
    String id = idOf(method);
    int count = started.merge(id, 1, Integer::sum) - 1;
    int number = chosen.containsKey(id) ? chosen.get(id).get(count % chosen.get(id).size()) : count;
    return hasProvider(method) || count > 0 ? id + "[" + number + "]" : id;
  }

  @Override
  public void beforeInvocation(IInvokedMethod invoked, ITestResult result) {
    journal.loaded(); // Between two invocations, only a data provider runs.
  }

  @Override
  public void afterInvocation(IInvokedMethod invoked, ITestResult result) {
    ITestNGMethod method = invoked.getTestMethod();
    if (method.isAfterMethodConfiguration()
        || method.isAfterClassConfiguration()
        || method.isAfterGroupsConfiguration()
        || method.isAfterTestConfiguration()
        || method.isAfterSuiteConfiguration()) {
      journal.tornDown(result.getThrowable());
    } else {
      journal.setUp();
    }
  }

  @Override
  public void onTestStart(ITestResult result) {
    isRunning = true;
    journal.start(nextId(result.getMethod()), type.getName());
  }

  private void end(ITestResult result, String verdict) {
    if (!isRunning) {
      onTestStart(result);
    }
    isRunning = false;
    journal.end(verdict, verdict.equals(Journal.PASSED) ? null : result.getThrowable());
  }

  @Override
  public void onTestSuccess(ITestResult result) {
    end(result, Journal.PASSED);
  }

  @Override
  public void onTestFailure(ITestResult result) {
    end(result, Journal.FAILED);
  }

  @Override
  public void onTestFailedButWithinSuccessPercentage(ITestResult result) {
    end(result, Journal.FAILED);
  }

  @Override
  public void onTestSkipped(ITestResult result) {
    end(result, Journal.SKIPPED);
  }

  @Override
  public void onStart(ITestContext context) {
    journal.setUp();
  }

  @Override
  public void onFinish(ITestContext context) {
    journal.tornDown(null);
  }
}
