package traceeval.agent.compiler;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassTooLargeException;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodTooLargeException;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Instruments the classes that a project's build made, for both engines.
 *
 * <p>The arguments are the project's folder, a table of its nodes, and a folder to fill with
 * "frames" and, under each engine's name, the changed classes at their places in the project.
 */
public final class BuiltClasses {
  private record Built(Path path, BuiltFile file) {}

  private final Path project;
  private final Path output;
  private final List<Built> classes = new ArrayList<>();
  private final Set<String> names = new HashSet<>();
  private final StringBuilder frames = new StringBuilder();

  private BuiltClasses(Path project, Path output) {
    this.project = project;
    this.output = output;
  }

  public static void main(String[] arguments) throws IOException {
    BuiltClasses built = new BuiltClasses(Path.of(arguments[0]), Path.of(arguments[2]));
    for (var folder : readTable(Path.of(arguments[1])).entrySet()) {
      built.find(built.project.resolve(folder.getKey()), folder.getValue());
    }
    for (Built each : built.classes) {
      built.instrument(each);
    }
    Files.writeString(built.output.resolve("frames"), built.frames);
  }

  /** For each folder of classes, its source files by package and name. */
  private static Map<String, Map<String, BuiltFile>> readTable(Path table) throws IOException {
    Map<String, Map<String, BuiltFile>> folders = new LinkedHashMap<>();
    BuiltFile file = null;
    for (String line : Files.readAllLines(table)) {
      String[] row = line.split("\t", -1);
      if (row[0].equals("file")) {
        file = new BuiltFile(row[2], row[3], row[4], row[5]);
        folders.computeIfAbsent(row[1], unused -> new HashMap<>()).put(row[2], file);
      } else {
        file.add(row);
      }
    }
    return folders;
  }

  private void find(Path folder, Map<String, BuiltFile> files) throws IOException {
    try (Stream<Path> walk = Files.walk(folder)) {
      for (Path path : walk.filter(each -> each.toString().endsWith(".class")).sorted().toList()) {
        String name = folder.relativize(path).toString().replaceFirst("\\.class$", "");
        ClassNode header = new ClassNode();
        try {
          new ClassReader(Files.readAllBytes(path)).accept(header, ClassReader.SKIP_CODE);
        } catch (IllegalArgumentException | IndexOutOfBoundsException unreadable) {
          if (files.containsKey(name + ".java")) {
            throw unreadable;
          }
          continue; // A test's data, which the build copied here.
        }
        // A class with no record of its file is put in doubt, since it has no lines either.
        String source =
            header.sourceFile == null
                ? name.replaceFirst("\\$.*|$", ".java")
                : name.substring(0, name.lastIndexOf('/') + 1) + header.sourceFile;
        if (name.equals(header.name)
            && files.containsKey(source)
            && names.add(name.replace('/', '.'))) {
          classes.add(new Built(path, files.get(source)));
        }
      }
    }
  }

  private void instrument(Built built) throws IOException {
    ClassNode compiled = read(built);
    BuiltFile.Match match = built.file.match(compiled);
    frames.append(Engines.frames(compiled, match.nodes()));
    write(
        "probe", built, compiled, match, each -> Engines.insertProbes(each, match.nodes(), names));
    write("stackwalk", built, read(built), match, each -> Engines.insertWalks(each, match.nodes()));
  }

  private void write(
      String engine,
      Built built,
      ClassNode compiled,
      BuiltFile.Match match,
      Consumer<ClassNode> change)
      throws IOException {
    byte[] code;
    try {
      built.file.source.restoreLines(compiled);
      for (MethodNode method : compiled.methods) {
        Notices.ofInfluences(method);
        if (built.file.isTest) {
          Notices.ofArguments(compiled, method);
        }
        String doubt = match.doubts().get(NodeMatcher.key(method));
        if (doubt != null) {
          Notices.ofDoubt(method, doubt);
        }
      }
      change.accept(compiled);
      code = bytesOf(compiled);
    } catch (MethodTooLargeException | ClassTooLargeException error) {
      ClassNode plain = read(built);
      for (MethodNode method : plain.methods) {
        Notices.ofDoubt(method, plain.name + " is too large to be traced.");
      }
      code = bytesOf(plain);
    }
    Path target = output.resolve(engine).resolve(project.relativize(built.path));
    Files.createDirectories(target.getParent());
    Files.write(target, code);
  }

  private static byte[] bytesOf(ClassNode compiled) {
    ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    compiled.accept(writer);
    return writer.toByteArray();
  }

  private static ClassNode read(Built built) throws IOException {
    ClassNode compiled = new ClassNode();
    new ClassReader(Files.readAllBytes(built.path)).accept(compiled, ClassReader.EXPAND_FRAMES);
    return compiled;
  }
}
