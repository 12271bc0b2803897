package traceeval.agent.compiler;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.ForwardingJavaFileObject;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.StandardLocation;

/**
 * Lists and reads the JDK's classes once for all programs. It keeps only names and bytes, which no
 * compilation can change.
 */
final class RememberedJdk extends ForwardingJavaFileManager<JavaFileManager> {
  private final Map<List<Object>, List<JavaFileObject>> listings = new HashMap<>();

  RememberedJdk(JavaFileManager files) {
    super(files);
  }

  @Override
  public Iterable<JavaFileObject> list(
      Location location, String packageName, Set<JavaFileObject.Kind> kinds, boolean recurse)
      throws IOException {
    // Any other location is one module's, and only the JDK has modules here.
    if (location instanceof StandardLocation) {
      return super.list(location, packageName, kinds, recurse);
    }
    List<Object> question = List.of(location, packageName, Set.copyOf(kinds), recurse);
    List<JavaFileObject> listing = listings.get(question);
    if (listing == null) {
      listing = new ArrayList<>();
      for (JavaFileObject file : super.list(location, packageName, kinds, recurse)) {
        listing.add(new JdkClass(file, super.inferBinaryName(location, file)));
      }
      listings.put(question, listing);
    }
    return listing;
  }

  @Override
  public String inferBinaryName(Location location, JavaFileObject file) {
    return file instanceof JdkClass known ? known.name : super.inferBinaryName(location, file);
  }

  private static final class JdkClass extends ForwardingJavaFileObject<JavaFileObject> {
    private final String name;
    private final Kind kind;
    private byte[] content;

    JdkClass(JavaFileObject file, String name) {
      super(file);
      this.name = name;
      this.kind = file.getKind();
    }

    @Override
    public Kind getKind() {
      return kind;
    }

    @Override
    public InputStream openInputStream() throws IOException {
      if (content == null) {
        try (InputStream in = super.openInputStream()) {
          content = in.readAllBytes();
        }
      }
      return new ByteArrayInputStream(content);
    }
  }
}
