import java.lang.reflect.InvocationTargetException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/** Compiles and runs many programs in one JVM. Arguments: a folder and its main class, for each. */
public class RunAll {
    public static void main(String[] args) throws Exception {
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        StandardJavaFileManager files = compiler.getStandardFileManager(null, null, StandardCharsets.UTF_8);
        for (int index = 0; index < args.length; index += 2) {
            Path folder = Path.of(args[index]);
            List<Path> sources = Files.walk(folder).filter(path -> path.toString().endsWith(".java")).toList();
            List<String> options = List.of("-proc:none", "-cp", folder.toString(), "-d", folder.toString());
            DiagnosticCollector<JavaFileObject> said = new DiagnosticCollector<>();
            boolean compiled = compiler
                    .getTask(null, files, said, options, null, files.getJavaFileObjectsFromPaths(sources))
                    .call();
            String outcome = compiled ? run(folder, args[index + 1]) : "does not compile: " + said.getDiagnostics();
            Files.writeString(folder.resolve("outcome"), outcome);
        }
    }

    private static String run(Path folder, String mainClass) throws Exception {
        try (URLClassLoader loader = new URLClassLoader(new URL[] {folder.toUri().toURL()}, null)) {
            loader.loadClass(mainClass).getMethod("main", String[].class).invoke(null, (Object) new String[0]);
            return "ok";
        } catch (InvocationTargetException thrown) {
            return thrown.getCause().getClass().getSimpleName();
        }
    }
}
