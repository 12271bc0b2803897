package traceeval.agent.runtime;

import java.lang.reflect.Array;
import java.util.Collection;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/** Writes a test's arguments as a reader would, without running any code of the project. */
final class Literals {
  private static final int DEEPEST = 4;

  /** Those whose order is the same in every run, and that wrap no collection of the project's. */
  private static final Pattern CONTAINERS =
      Pattern.compile(
          "java\\.util\\.(ArrayList|LinkedList|Linked\\w+|Tree(Set|Map)|Arrays\\$ArrayList"
              + "|ImmutableCollections\\$List\\w+|Collections\\$(Empty|Singleton)\\w+)");

  private static final Pattern PRINTABLE =
      Pattern.compile(
          "java\\.(lang\\.(Boolean|Byte|Short|Integer|Long|Float|Double|StringBuilder)|math\\..*"
              + "|time\\.\\w+|net\\.URI|util\\.(Locale|UUID|Currency|regex\\.Pattern))");

  private Literals() {}

  static String of(Object value) {
    return of(value, 0);
  }

  private static String of(Object value, int depth) {
    if (value == null) {
      return "null";
    }
    Class<?> type = value.getClass();
    if (value instanceof String || value instanceof Character) {
      return quoted(value.toString(), value instanceof String ? '"' : '\'');
    } else if (value instanceof Enum) {
      return ((Enum<?>) value).getDeclaringClass().getSimpleName() + "." + ((Enum<?>) value).name();
    } else if (value instanceof Class) {
      return ((Class<?>) value).getSimpleName() + ".class";
    } else if (PRINTABLE.matcher(type.getName()).matches()) {
      return value.toString();
    } else if (depth < DEEPEST
        && (type.isArray() || CONTAINERS.matcher(type.getName()).matches())) {
      return contents(value, depth + 1);
    }
    // The names of lambdas, proxies and mocks change from run to run.
    boolean isMadeUp = type.isSynthetic() || type.getSimpleName().matches("|.*\\$.*");
    return isMadeUp ? "<an object>" : "<" + type.getSimpleName() + ">";
  }

  private static String contents(Object container, int depth) {
    StringJoiner items = new StringJoiner(", ", "{", "}");
    if (container instanceof Map) {
      for (Map.Entry<?, ?> entry : ((Map<?, ?>) container).entrySet()) {
        items.add(of(entry.getKey(), depth) + ": " + of(entry.getValue(), depth));
      }
    } else {
      Object array =
          container instanceof Collection ? ((Collection<?>) container).toArray() : container;
      for (int i = 0; i < Array.getLength(array); i++) {
        items.add(of(Array.get(array, i), depth));
      }
    }
    return items.toString();
  }

  private static String quoted(String text, char quote) {
    StringBuilder literal = new StringBuilder().append(quote);
    for (char each : text.toCharArray()) {
      int escape = "\n\r\t\\".indexOf(each);
      if (escape >= 0 || each == quote) {
        literal.append('\\').append(escape >= 0 ? "nrt\\".charAt(escape) : quote);
      } else if (Character.isISOControl(each) || Character.isSurrogate(each)) {
        literal.append(String.format("\\u%04x", (int) each));
      } else {
        literal.append(each);
      }
    }
    return literal.append(quote).toString();
  }
}
