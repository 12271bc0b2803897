package traceeval.agent.compiler;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/**
 * The warm compiler. A request and a reply are each one line of named files: name, content, name,
 * content, in Base64 with commas between. It runs nothing of the program.
 *
 * <p>Besides sources, a request may have the class files of a library that was compiled earlier,
 * and "nodes", the number of that library's nodes.
 *
 * <p>The reply is one of "compile-error" with "error-places", "failure", or the files that {@link
 * Instrumenter} makes.
 */
public final class Server {
  private Server() {}

  /** The arguments are the user's class path. */
  public static void main(String[] arguments) throws IOException {
    Javac javac = new Javac(Arrays.stream(arguments).map(Path::of).toList());
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = requests.readLine(); line != null; line = requests.readLine()) {
      System.out.write(encode(answer(javac, decode(line))).getBytes(UTF_8));
      System.out.flush();
    }
  }

  private static Map<String, byte[]> answer(Javac javac, Map<String, byte[]> request) {
    List<SourceFile> sources = new ArrayList<>();
    Map<String, byte[]> classes = new LinkedHashMap<>();
    byte[] count = request.remove("nodes");
    request.forEach(
        (path, content) -> {
          if (path.endsWith(".class")) {
            classes.put(path.substring(0, path.lastIndexOf('.')).replace('/', '.'), content);
          } else {
            sources.add(new SourceFile(path, new String(content, UTF_8)));
          }
        });
    int nodes = count == null ? 0 : Integer.parseInt(new String(count, UTF_8));
    try {
      return Instrumenter.instrument(javac.compile(sources, new Library(classes, nodes)));
    } catch (Javac.CompileError error) {
      return Map.of(
          "compile-error",
          error.getMessage().getBytes(UTF_8),
          "error-places",
          error.places.getBytes(UTF_8));
    } catch (IOException | RuntimeException | AssertionError | StackOverflowError error) {
      return Map.of("failure", error.toString().getBytes(UTF_8));
    }
  }

  private static Map<String, byte[]> decode(String line) {
    String[] fields = line.split(",", -1);
    Map<String, byte[]> files = new LinkedHashMap<>();
    for (int i = 0; i + 1 < fields.length; i += 2) {
      files.put(text(fields[i]), Base64.getDecoder().decode(fields[i + 1]));
    }
    return files;
  }

  private static String text(String field) {
    return new String(Base64.getDecoder().decode(field), UTF_8);
  }

  private static String encode(Map<String, byte[]> files) {
    StringJoiner line = new StringJoiner(",", "", "\n");
    files.forEach(
        (name, content) -> {
          line.add(Base64.getEncoder().encodeToString(name.getBytes(UTF_8)));
          line.add(Base64.getEncoder().encodeToString(content));
        });
    return line.toString();
  }
}
