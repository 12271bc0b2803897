package traceeval.agent.compiler;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.LambdaExpressionTree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.SourcePositions;
import com.sun.source.util.TreeScanner;
import com.sun.source.util.Trees;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.Writer;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import javax.tools.Diagnostic;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/** Compiles in memory. Each program gets a new javac context, so none can affect the next. */
final class Javac {
  private static final List<String> ALL_MODULES =
      List.of("-proc:none", "-Xlint:none", "-nowarn", "-Xmaxerrs", "10000");
  private static final List<String> BASE_MODULE =
      List.of("-proc:none", "-Xlint:none", "-nowarn", "--limit-modules", "java.base");
  private static final int ERRORS_SHOWN = 5;

  private final JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
  private final JavaFileManager files;

  /** What javac made of a program. The classes are by binary name. */
  record Compiled(Map<String, byte[]> classes, SourceNodes nodes) {}

  /** The program's own fault, in javac's words. */
  static final class CompileError extends Exception {
    private static final long serialVersionUID = 1;

    /** A line for each error: its place among the characters of its file, a tab, and that file. */
    final String places;

    CompileError(String message, String places) {
      super(message);
      this.places = places;
    }
  }

  Javac(List<Path> classPath) throws IOException {
    StandardJavaFileManager disk = compiler.getStandardFileManager(null, null, UTF_8);
    disk.setLocationFromPaths(StandardLocation.CLASS_PATH, classPath);
    disk.setLocationFromPaths(StandardLocation.SOURCE_PATH, List.of());
    // Otherwise a javac plug-in on the class path would start, whatever -proc says.
    disk.setLocationFromPaths(StandardLocation.ANNOTATION_PROCESSOR_PATH, List.of());
    files = new RememberedJdk(disk);
  }

  Compiled compile(List<SourceFile> sources, Library library) throws IOException, CompileError {
    List<SourceFile> spread = withLambdasOnTheirOwnLines(sources);
    try {
      // Most programs need no other module, and finding them all takes much of the time.
      return compile(spread, library, BASE_MODULE);
    } catch (CompileError perhapsForWantOfAModule) {
      // An error is thrown from here, so that it quotes the lines as they were written.
      Compiled asWritten = compile(sources, library, ALL_MODULES);
      return spread.equals(sources) ? asWritten : compile(spread, library, ALL_MODULES);
    }
  }

  private Compiled compile(List<SourceFile> sources, Library library, List<String> options)
      throws IOException, CompileError {
    Map<String, byte[]> classes = new TreeMap<>();
    List<Diagnostic<?>> errors = new ArrayList<>();
    JavacTask task = task(sources, options, library.before(collectingInto(classes)), errors);
    Iterable<? extends CompilationUnitTree> units = task.parse();
    throwIfAny(errors);
    SourceNodes nodes = new SourceNodes(task, units, sources);
    nodes.numberAfter(library.nodes());
    task.analyze();
    throwIfAny(errors);
    nodes.name();
    task.generate();
    throwIfAny(errors);
    return new Compiled(classes, nodes);
  }

  /** A class file tells where a lambda was written by line alone, so none may share a line. */
  private List<SourceFile> withLambdasOnTheirOwnLines(List<SourceFile> sources)
      throws IOException, CompileError {
    List<SourceFile> suspects = sources.stream().filter(SourceFile::mayHaveLambdas).toList();
    if (suspects.isEmpty()) {
      return sources;
    }
    List<Diagnostic<?>> errors = new ArrayList<>();
    JavacTask task = task(suspects, BASE_MODULE, files, errors);
    Iterable<? extends CompilationUnitTree> units = task.parse();
    throwIfAny(errors);
    SourcePositions positions = Trees.instance(task).getSourcePositions();
    List<SourceFile> spread = new ArrayList<>(sources);
    for (CompilationUnitTree unit : units) {
      SortedSet<Integer> ends = new TreeSet<>();
      new TreeScanner<Void, Void>() {
        @Override
        public Void visitLambdaExpression(LambdaExpressionTree lambda, Void unused) {
          ends.add((int) positions.getStartPosition(unit, lambda));
          ends.add((int) positions.getEndPosition(unit, lambda));
          return super.visitLambdaExpression(lambda, unused);
        }
      }.scan(unit, null);
      if (!ends.isEmpty()) {
        SourceFile source = SourceFile.of(unit, sources);
        spread.set(sources.indexOf(source), source.withNewlinesAt(ends));
      }
    }
    return spread;
  }

  private JavacTask task(
      List<SourceFile> sources,
      List<String> options,
      JavaFileManager manager,
      List<Diagnostic<?>> errors) {
    return (JavacTask)
        compiler.getTask(
            Writer.nullWriter(),
            manager,
            diagnostic -> {
              if (diagnostic.getKind() == Diagnostic.Kind.ERROR) {
                errors.add(diagnostic);
              }
            },
            options,
            null,
            sources);
  }

  private static void throwIfAny(List<Diagnostic<?>> errors) throws CompileError {
    if (!errors.isEmpty()) {
      List<String> shown = errors.stream().limit(ERRORS_SHOWN).map(Object::toString).toList();
      int more = errors.size() - shown.size();
      StringBuilder places = new StringBuilder();
      for (Diagnostic<?> error : errors) {
        if (error.getSource() instanceof FileObject file && error.getPosition() >= 0) {
          places.append(error.getPosition() + "\t" + file.getName() + "\n");
        }
      }
      String message = String.join("\n", shown) + (more > 0 ? "\n" + more + " more" : "");
      throw new CompileError(message, places.toString());
    }
  }

  private JavaFileManager collectingInto(Map<String, byte[]> classes) {
    return new ForwardingJavaFileManager<>(files) {
      @Override
      public JavaFileObject getJavaFileForOutput(
          Location location, String name, JavaFileObject.Kind kind, FileObject sibling) {
        return new SimpleJavaFileObject(URI.create("memory:/output.class"), kind) {
          @Override
          public OutputStream openOutputStream() {
            return new ByteArrayOutputStream() {
              @Override
              public void close() {
                classes.put(name, toByteArray());
              }
            };
          }
        };
      }
    };
  }
}
