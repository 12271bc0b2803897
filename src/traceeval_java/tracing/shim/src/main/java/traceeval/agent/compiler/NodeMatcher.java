package traceeval.agent.compiler;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.MethodNode;
import traceeval.agent.runtime.Report;

/** Tells which method of a class file is which node of the source, or throws. It never guesses. */
final class NodeMatcher {
  private final ClassNode compiled;
  private final SourceClass source;
  private final Map<String, MethodNode> unvisitedLambdas = new HashMap<>();
  private final Map<String, Integer> nodes = new LinkedHashMap<>();

  private NodeMatcher(ClassNode compiled, SourceClass source) {
    this.compiled = compiled;
    this.source = source;
  }

  /** The numbers of the methods that are nodes, by name and descriptor. */
  static Map<String, Integer> match(ClassNode compiled, SourceClass source) {
    NodeMatcher matcher = new NodeMatcher(compiled, source);
    matcher.matchMethods();
    matcher.matchConstructors();
    matcher.matchLambdas();
    return matcher.nodes;
  }

  /** As {@link #match}, for the lambdas alone. */
  static Map<String, Integer> lambdas(ClassNode compiled, SourceClass source) {
    NodeMatcher matcher = new NodeMatcher(compiled, source);
    matcher.matchLambdas();
    return matcher.nodes;
  }

  static String key(MethodNode method) {
    return method.name + method.desc;
  }

  private void matchMethods() {
    nodes.putAll(source.methods);
    Set<String> missing = new TreeSet<>(source.methods.keySet());
    compiled.methods.forEach(method -> missing.remove(key(method)));
    if (!missing.isEmpty()) {
      throw new IllegalStateException("its class file lacks " + missing);
    }
    nodes.put("<clinit>()V", source.initializer);
  }

  private void matchConstructors() {
    if (source.constructors.stream().allMatch(each -> each.node() == Report.NO_NODE)) {
      return;
    }
    List<MethodNode> found =
        compiled.methods.stream()
            .filter(method -> method.name.equals("<init>") && !isSynthetic(method))
            .toList();
    if (found.size() != source.constructors.size()) {
      throw new IllegalStateException("its class file has other constructors than its source");
    }
    for (int i = 0; i < found.size(); i++) {
      SourceClass.Constructor written = source.constructors.get(i);
      if (!found.get(i).desc.contains(written.parameters())) {
        throw new IllegalStateException("its class file has the constructors in another order");
      }
      if (written.node() != Report.NO_NODE) {
        nodes.put(key(found.get(i)), written.node());
      }
    }
  }

  private void matchLambdas() {
    for (MethodNode method : compiled.methods) {
      if (isLambda(method)) {
        unvisitedLambdas.put(key(method), method);
      }
    }
    for (MethodNode method : compiled.methods) {
      if (!isLambda(method) && !method.name.equals("$deserializeLambda$")) {
        matchLambdasMadeBy(method, 1);
      }
    }
  }

  /** The depth tells {@code x -> y -> 0} from {@code y -> 0}, whose code is on the same line. */
  private void matchLambdasMadeBy(MethodNode maker, int depth) {
    for (AbstractInsnNode instruction : maker.instructions) {
      if (instruction instanceof InvokeDynamicInsnNode dynamic) {
        for (Object argument : dynamic.bsmArgs) {
          if (argument instanceof Handle target && target.getOwner().equals(compiled.name)) {
            MethodNode lambda = unvisitedLambdas.remove(target.getName() + target.getDesc());
            if (lambda != null) {
              matchLambda(lambda, depth);
              matchLambdasMadeBy(lambda, depth + 1);
            }
          }
        }
      }
    }
  }

  private void matchLambda(MethodNode method, int depth) {
    Set<Integer> candidates = new TreeSet<>();
    boolean mayBeReference = false;
    for (AbstractInsnNode instruction : method.instructions) {
      if (instruction instanceof LineNumberNode number) {
        for (SourceClass.Lambda lambda : source.lambdas) {
          if (lambda.depth() == depth && lambda.lines().contain(number.line)) {
            candidates.add(lambda.node());
          }
        }
        mayBeReference |=
            source.methodReferences.stream().anyMatch(lines -> lines.contain(number.line));
      }
    }
    // javac turns some method references into lambdas, and those are no nodes.
    if (candidates.size() == 1) {
      nodes.put(key(method), candidates.iterator().next());
    } else if (!candidates.isEmpty() || !mayBeReference) {
      throw new IllegalStateException(method.name + " cannot be found in its source");
    }
  }

  static boolean isLambda(MethodNode method) {
    return isSynthetic(method)
        && (method.access & Opcodes.ACC_BRIDGE) == 0
        && method.name.startsWith("lambda$");
  }

  static boolean isSynthetic(MethodNode method) {
    return (method.access & Opcodes.ACC_SYNTHETIC) != 0;
  }
}
