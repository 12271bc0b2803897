package traceeval.agent.compiler;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardLocation;

/**
 * The part of a program that was compiled earlier: its classes by binary name, and its node count.
 */
record Library(Map<String, byte[]> classes, int nodes) {
  /** The same files, with these classes first on the class path. */
  JavaFileManager before(JavaFileManager files) {
    return new ForwardingJavaFileManager<>(files) {
      @Override
      public Iterable<JavaFileObject> list(
          Location location, String packageName, Set<JavaFileObject.Kind> kinds, boolean recurse)
          throws IOException {
        Iterable<JavaFileObject> others = super.list(location, packageName, kinds, recurse);
        if (location != StandardLocation.CLASS_PATH || !kinds.contains(JavaFileObject.Kind.CLASS)) {
          return others;
        }
        List<JavaFileObject> found = new ArrayList<>();
        classes.forEach(
            (name, code) -> {
              if (name.substring(0, Math.max(0, name.lastIndexOf('.'))).equals(packageName)) {
                found.add(new ClassFile(name, code));
              }
            });
        others.forEach(found::add);
        return found;
      }

      @Override
      public String inferBinaryName(Location location, JavaFileObject file) {
        return file instanceof ClassFile own ? own.name : super.inferBinaryName(location, file);
      }
    };
  }

  private static final class ClassFile extends SimpleJavaFileObject {
    private final String name;
    private final byte[] code;

    ClassFile(String name, byte[] code) {
      super(URI.create("memory:/library.class"), Kind.CLASS);
      this.name = name;
      this.code = code;
    }

    @Override
    public InputStream openInputStream() {
      return new ByteArrayInputStream(code);
    }
  }
}
