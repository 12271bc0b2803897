package traceeval.agent.compiler;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassTooLargeException;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodTooLargeException;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import traceeval.agent.runtime.Report;

/**
 * Makes the files of every kind of run: the classes under "untraced/", "probe/" and "stackwalk/",
 * or for one of those a "-failure" file; "nodes", from SourceNodes; and "frames", for RealStack.
 */
final class Instrumenter {
  private static final Set<String> STARTS_PROCESS =
      Set.of(
          "java/lang/ProcessBuilder.start",
          "java/lang/ProcessBuilder.startPipeline",
          "java/lang/Runtime.exec");

  private final Javac.Compiled program;
  private final Map<String, byte[]> files = new HashMap<>();
  private final StringBuilder frames = new StringBuilder();

  private Instrumenter(Javac.Compiled program) {
    this.program = program;
  }

  static Map<String, byte[]> instrument(Javac.Compiled program) {
    Instrumenter instrumenter = new Instrumenter(program);
    program.classes().keySet().forEach(instrumenter::add);
    instrumenter.files.put("nodes", program.nodes().table().getBytes(UTF_8));
    instrumenter.files.put("frames", instrumenter.frames.toString().getBytes(UTF_8));
    return instrumenter.files;
  }

  private void add(String name) {
    SourceClass source = program.nodes().classNamed(name);
    write("untraced", name, source, unchanged -> {});
    Map<String, Integer> nodes;
    try {
      nodes = source == null ? Map.of() : matchNodes(name, source);
    } catch (IllegalStateException | IllegalArgumentException error) {
      fail("probe", source, error.getMessage());
      fail("stackwalk", source, error.getMessage());
      return;
    }
    write("probe", name, source, compiled -> insertProbes(compiled, nodes));
    write("stackwalk", name, source, compiled -> insertWalks(compiled, nodes));
  }

  private Map<String, Integer> matchNodes(String name, SourceClass source) {
    ClassNode compiled = read(name);
    Map<String, Integer> nodes = NodeMatcher.match(compiled, source);
    frames.append(Engines.frames(compiled, nodes));
    return nodes;
  }

  private void insertProbes(ClassNode compiled, Map<String, Integer> nodes) {
    Engines.insertProbes(compiled, nodes, program.classes().keySet());
    for (MethodNode method : compiled.methods) {
      // For this engine alone, so that the other one checks it.
      Concatenations.inline(method, method.maxLocals + ProbeInserter.SLOTS);
      reportProcesses(method);
      Clocks.redirect(compiled, method);
    }
  }

  private static void insertWalks(ClassNode compiled, Map<String, Integer> nodes) {
    Engines.insertWalks(compiled, nodes);
    compiled.methods.forEach(Instrumenter::reportProcesses);
    compiled.methods.forEach(method -> Clocks.redirect(compiled, method));
  }

  private static void reportProcesses(MethodNode method) {
    for (AbstractInsnNode instruction : method.instructions.toArray()) {
      if (instruction instanceof MethodInsnNode call
          && STARTS_PROCESS.contains(call.owner + "." + call.name)) {
        method.instructions.insert(call, Engines.call(Report.class, "startedProcess", "()V"));
      }
    }
  }

  private void write(String run, String name, SourceClass source, Consumer<ClassNode> change) {
    String path = run + "/" + name.replace('.', '/') + ".class";
    if (source == null) {
      files.put(path, program.classes().get(name));
      return;
    }
    try {
      ClassNode compiled = read(name);
      source.file.restoreLines(compiled);
      change.accept(compiled);
      ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
      compiled.accept(writer);
      files.put(path, writer.toByteArray());
    } catch (MethodTooLargeException error) {
      fail(run, source, "its method " + error.getMethodName() + " would pass the limit of 64 KB");
    } catch (ClassTooLargeException | IllegalArgumentException error) {
      fail(run, source, error.getMessage());
    }
  }

  private ClassNode read(String name) {
    ClassNode compiled = new ClassNode();
    new ClassReader(program.classes().get(name)).accept(compiled, ClassReader.EXPAND_FRAMES);
    return compiled;
  }

  private void fail(String run, SourceClass source, String cause) {
    String message =
        "%s: the class %s cannot be instrumented: %s."
            .formatted(source.file.getName(), source.name, cause);
    files.putIfAbsent(run + "-failure", message.getBytes(UTF_8));
  }
}
