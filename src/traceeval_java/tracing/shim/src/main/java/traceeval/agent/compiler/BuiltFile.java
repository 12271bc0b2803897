package traceeval.agent.compiler;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.MethodNode;
import traceeval.agent.runtime.Surroundings;

/**
 * A source file that a build tool compiled, which tells by line which methods are its nodes.
 *
 * <p>Each of its functions had its lines to itself. A method on no function's lines was generated,
 * and is no node. Where there is any doubt, the method is in {@link Match#doubts}.
 */
final class BuiltFile {
  /** The nodes' numbers, and why other methods cannot be told, both by name and descriptor. */
  record Match(Map<String, Integer> nodes, Map<String, String> doubts) {}

  /** The owner is a pattern for binary names, since the compiler numbers the local classes. */
  private record Function(
      Pattern owner, String name, String parameters, SourceClass.Lines lines, int node) {}

  private record Lambda(Pattern owner, SourceClass.Lambda lambda) {}

  private static final Pattern NESTING = Pattern.compile("([.$]\\d*|<anon\\d+>)+");

  final SourceFile source;
  final boolean isTest;
  private final boolean parses;
  private final List<Function> functions = new ArrayList<>();
  private final List<Lambda> lambdas = new ArrayList<>();
  private final List<SourceClass.Lines> references = new ArrayList<>();
  private final Map<String, Pattern> patterns = new HashMap<>();

  /** The fields are those of a "file" row in the table that recording/instrumenting.py writes. */
  BuiltFile(String path, String role, String state, String addedLines) {
    int[] added =
        Stream.of(addedLines.split(","))
            .filter(line -> !line.isEmpty())
            .mapToInt(Integer::parseInt)
            .toArray();
    source = new SourceFile(path, "", added);
    isTest = role.equals("test");
    parses = state.equals("parses");
  }

  /** A row is its kind, two lines, and for a node its number, its owner and what its kind needs. */
  void add(String[] row) {
    SourceClass.Lines lines = new SourceClass.Lines(Long.parseLong(row[1]), Long.parseLong(row[2]));
    if (row[0].equals("reference")) {
      references.add(lines);
      return;
    }
    int node = Integer.parseInt(row[3]);
    Pattern owner = patterns.computeIfAbsent(row[4], Pattern::compile);
    if (row[0].equals("lambda")) {
      lambdas.add(new Lambda(owner, new SourceClass.Lambda(lines, Integer.parseInt(row[5]), node)));
    } else {
      functions.add(new Function(owner, row[5], row[6], lines, node));
    }
  }

  Match match(ClassNode compiled) {
    Match match = new Match(new HashMap<>(), new HashMap<>());
    List<Function> own =
        functions.stream().filter(each -> each.owner.matcher(compiled.name).matches()).toList();
    List<MethodNode> methods =
        compiled.methods.stream().filter(method -> method.instructions.size() > 0).toList();
    if (!parses) {
      methods.forEach(method -> doubt(match, method, "its file does not parse"));
      return match;
    }
    List<MethodNode> written =
        methods.stream().filter(method -> !NodeMatcher.isSynthetic(method)).toList();
    written.forEach(method -> matchMethod(method, own, match));
    for (MethodNode method : written) {
      if (!match.nodes.containsKey(NodeMatcher.key(method))) {
        if (method.name.equals("<clinit>")) {
          match.nodes.put(NodeMatcher.key(method), Surroundings.UNWRITTEN_INITIALIZER);
        } else if (own.stream()
            .anyMatch(
                each -> each.name.equals(method.name) && !match.nodes.containsValue(each.node))) {
          doubt(match, method, "it is not on the lines of its source");
        }
      }
    }
    matchLambdas(compiled, match);
    return match;
  }

  private void matchMethod(MethodNode method, List<Function> own, Match match) {
    for (Function function : own) {
      if (function.name.equals(method.name) && isOn(method, function.lines)) {
        Integer rival = match.nodes.put(NodeMatcher.key(method), function.node);
        if (rival != null && rival != function.node) {
          doubt(match, method, "it is on the lines of two functions");
        } else if (!takes(method, function.parameters)) {
          doubt(match, method, "its parameters are not (" + function.parameters + ")");
        }
      }
    }
  }

  private void matchLambdas(ClassNode compiled, Match match) {
    SourceClass written = new SourceClass(compiled.name, source);
    written.methodReferences.addAll(references);
    for (Lambda each : lambdas) {
      if (each.owner.matcher(compiled.name).matches()) {
        written.lambdas.add(each.lambda);
      }
    }
    try {
      match.nodes.putAll(NodeMatcher.lambdas(compiled, written));
    } catch (IllegalStateException error) {
      compiled.methods.stream()
          .filter(NodeMatcher::isLambda)
          .forEach(method -> doubt(match, method, error.getMessage()));
    }
  }

  private void doubt(Match match, MethodNode method, String cause) {
    match.doubts.put(
        NodeMatcher.key(method),
        "%s in %s cannot be traced: %s.".formatted(method.name, source.getName(), cause));
  }

  private static boolean isOn(MethodNode method, SourceClass.Lines lines) {
    for (AbstractInsnNode instruction : method.instructions) {
      if (instruction instanceof LineNumberNode number && lines.contain(number.line)) {
        return true;
      }
    }
    return false;
  }

  /** Checks a node's name against the compiler, which may add to a constructor's parameters. */
  private static boolean takes(MethodNode method, String parameters) {
    String compiled =
        plain(
            Arrays.stream(Type.getArgumentTypes(method.desc))
                .map(Type::getClassName)
                .collect(Collectors.joining(",")));
    if (method.name.equals("<init>")) {
      return parameters.isEmpty() || compiled.contains(plain(parameters));
    }
    return compiled.equals(plain(parameters));
  }

  /** Spells nested and local classes alike, whether a node or a class file names them. */
  private static String plain(String types) {
    return "," + NESTING.matcher(types).replaceAll(".") + ",";
  }
}
