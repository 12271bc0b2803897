package traceeval.agent.runner;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** Which tests to run, from a file of rows with tabs, each of which starts with its kind. */
final class Request {
  /** The source file of each class that may hold tests, by binary name. */
  final Map<String, String> classes = new LinkedHashMap<>();

  /** The one test that is to run isolated, or null. */
  final String alone;

  /** What an id starts with in the report, to tell the modules of a project apart. */
  final String prefix;

  private final Map<String, List<String>> rows = new HashMap<>();
  private final NavigableSet<String> done;
  private final Pattern pattern;

  Request(String file, String alone) throws IOException {
    this.alone = alone;
    for (String line : Files.readAllLines(Path.of(file))) {
      String[] row = line.split("\t", -1);
      rows.computeIfAbsent(row[0], kind -> new ArrayList<>()).add(row[1]);
      if (row[0].equals("class")) {
        classes.put(row[1], row[2]);
      }
    }
    prefix = one("prefix");
    done = new TreeSet<>(all("done"));
    pattern = Pattern.compile(all("pattern").isEmpty() ? "" : one("pattern"));
  }

  List<String> all(String kind) {
    return rows.getOrDefault(kind, List.of());
  }

  String one(String kind) {
    return all(kind).get(0);
  }

  boolean wants(String test) {
    return alone == null
        ? !done.contains(test) && pattern.matcher(prefix + test).find()
        : alone.equals(test);
  }

  boolean wantsAll() {
    return alone == null && done.isEmpty() && pattern.pattern().isEmpty();
  }

  /** Whether a test with parameters has cases that are done. Their ids go on with a bracket. */
  boolean hasBegun(String test) {
    String next = done.ceiling(test + "[");
    return next != null && next.startsWith(test + "[");
  }

  /** A runner tells no number of cases before it runs them, so this many are asked for. */
  int mostCases() {
    return done.size() + 1000;
  }

  /** The file of a class, or of the class that it is nested in. Null if it is not one to run. */
  String fileOf(String className) {
    int nesting = className.lastIndexOf('$');
    return classes.containsKey(className) || nesting < 0
        ? classes.get(className)
        : fileOf(className.substring(0, nesting));
  }
}
