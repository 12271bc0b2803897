package traceeval.agent.runner;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringJoiner;

/** Writes JSON. A library for it could clash with the project's own copy. */
public final class Json {
  private Json() {}

  /** One line for an object, given as name, value, name, value. */
  public static String object(Object... fields) {
    Map<Object, Object> object = new LinkedHashMap<>();
    for (int i = 0; i < fields.length; i += 2) {
      object.put(fields[i], fields[i + 1]);
    }
    return of(object) + "\n";
  }

  private static String of(Object value) {
    if (value instanceof Map) {
      StringJoiner fields = new StringJoiner(",", "{", "}");
      ((Map<?, ?>) value).forEach((name, each) -> fields.add(of(name) + ":" + of(each)));
      return fields.toString();
    }
    if (value instanceof Collection) {
      StringJoiner items = new StringJoiner(",", "[", "]");
      ((Collection<?>) value).forEach(each -> items.add(of(each)));
      return items.toString();
    }
    if (!(value instanceof String)) {
      return String.valueOf(value);
    }
    StringBuilder text = new StringBuilder("\"");
    for (char each : ((String) value).toCharArray()) {
      if (each < ' ' || each == '"' || each == '\\') {
        text.append("\\u00")
            .append(Character.forDigit(each / 16, 16))
            .append(Character.forDigit(each % 16, 16));
      } else {
        text.append(each);
      }
    }
    return text.append('"').toString();
  }
}
