package traceeval.agent.compiler;

import com.sun.source.tree.CompilationUnitTree;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Arrays;
import java.util.List;
import java.util.SortedSet;
import javax.tools.SimpleJavaFileObject;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.MethodNode;

/** A source file in memory, with plain newlines, perhaps more of them than the user wrote. */
final class SourceFile extends SimpleJavaFileObject {
  private final String path;
  private final String text;

  /** In order, the lines that begin at an added newline. */
  private final int[] addedLines;

  SourceFile(String path, String text) {
    this(path, text, new int[0]);
  }

  SourceFile(String path, String text, int[] addedLines) {
    super(uriOf(path), Kind.SOURCE);
    this.path = path;
    this.text = text;
    this.addedLines = addedLines;
  }

  /** The one of the sources that javac, which wraps them, parsed into this tree. */
  static SourceFile of(CompilationUnitTree unit, List<SourceFile> sources) {
    URI parsed = unit.getSourceFile().toUri();
    return sources.stream().filter(source -> source.uri.equals(parsed)).findFirst().orElseThrow();
  }

  boolean mayHaveLambdas() {
    return text.contains("->") || text.contains("\\u");
  }

  SourceFile withNewlinesAt(SortedSet<Integer> offsets) {
    StringBuilder spread = new StringBuilder();
    int[] added = new int[offsets.size()];
    int count = 0;
    int line = 1;
    int copied = 0;
    for (int offset : offsets) {
      for (; copied < offset; copied++) {
        spread.append(text.charAt(copied));
        line += text.charAt(copied) == '\n' ? 1 : 0;
      }
      spread.append('\n');
      added[count++] = ++line;
    }
    return new SourceFile(path, spread.append(text, copied, text.length()).toString(), added);
  }

  /** Gives a class that was compiled from this text the line numbers that the user knows. */
  void restoreLines(ClassNode compiled) {
    for (MethodNode method : compiled.methods) {
      for (AbstractInsnNode instruction : method.instructions) {
        if (instruction instanceof LineNumberNode number) {
          number.line = writtenLine(number.line);
        }
      }
    }
  }

  private int writtenLine(int line) {
    int found = Arrays.binarySearch(addedLines, line);
    return line - (found >= 0 ? found + 1 : -found - 1);
  }

  @Override
  public String getName() {
    return path;
  }

  @Override
  public CharSequence getCharContent(boolean ignoreEncodingErrors) {
    return text;
  }

  private static URI uriOf(String path) {
    try {
      return new URI("source", null, "/" + path, null);
    } catch (URISyntaxException error) {
      throw new IllegalArgumentException(error);
    }
  }
}
