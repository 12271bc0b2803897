package traceeval.agent.compiler;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import traceeval.agent.runtime.RealStack;
import traceeval.agent.runtime.Report;

/** Prepares a class for either engine, given the numbers of its nodes by name and descriptor. */
final class Engines {
  private Engines() {}

  /** The binary names are of all the classes that get probes. */
  static void insertProbes(ClassNode compiled, Map<String, Integer> nodes, Set<String> probed) {
    for (MethodNode method : compiled.methods) {
      int node = nodes.getOrDefault(NodeMatcher.key(method), Report.NO_NODE);
      if (node != Report.NO_NODE || method.name.equals("<init>")) {
        new ProbeInserter(compiled.name, method, node, probed).insert();
      }
    }
  }

  static void insertWalks(ClassNode compiled, Map<String, Integer> nodes) {
    for (MethodNode method : compiled.methods) {
      Integer node = nodes.get(NodeMatcher.key(method));
      if (node != null) {
        String name = method.name.equals("<clinit>") ? "initialize" : "enter";
        InsnList entry = new InsnList();
        entry.add(new LdcInsnNode(node));
        entry.add(call(RealStack.class, name, "(I)V"));
        method.instructions.insert(entry);
      }
    }
  }

  /** The class's lines in the table of {@link RealStack}. */
  static String frames(ClassNode compiled, Map<String, Integer> nodes) {
    StringBuilder frames = new StringBuilder();
    String name = compiled.name.replace('/', '.');
    Map<String, Integer> namesakes = new HashMap<>();
    compiled.methods.forEach(method -> namesakes.merge(method.name, 1, Integer::sum));
    for (MethodNode method : compiled.methods) {
      Integer node = nodes.get(NodeMatcher.key(method));
      if (node != null) {
        String descriptor = namesakes.get(method.name) > 1 ? method.desc : "";
        frames.append(String.join("\t", name, method.name, descriptor, node + "\n"));
      }
    }
    return frames.toString();
  }

  static MethodInsnNode call(Class<?> owner, String name, String descriptor) {
    return new MethodInsnNode(Opcodes.INVOKESTATIC, Type.getInternalName(owner), name, descriptor);
  }
}
