import com.google.gson.Gson;
import com.ibm.wala.classLoader.IMethod;
import com.ibm.wala.classLoader.Language;
import com.ibm.wala.core.util.config.AnalysisScopeReader;
import com.ibm.wala.ipa.callgraph.AnalysisCacheImpl;
import com.ibm.wala.ipa.callgraph.AnalysisOptions;
import com.ibm.wala.ipa.callgraph.CGNode;
import com.ibm.wala.ipa.callgraph.CallGraph;
import com.ibm.wala.ipa.callgraph.impl.Util;
import com.ibm.wala.ipa.cha.ClassHierarchyFactory;
import com.ibm.wala.types.MethodReference;
import com.ibm.wala.types.TypeReference;
import com.ibm.wala.util.config.FileOfClasses;
import java.io.ByteArrayInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import javax.tools.ToolProvider;

/** Compiles a program, and writes WALA's 0-1-CFA call graph of it in JCG's layout: Wala OUTPUT SOURCE... */
public class Wala {
    /** The JDK's internals are left out, as is usual with WALA: with them, one program takes minutes. */
    private static final String EXCLUDED = "(sun|com/sun|jdk|javax|java/awt|java/security|java/net)/.*";

    public static void main(String[] words) throws Exception {
        String classes = Files.createTempDirectory("classes").toString();
        List<String> javac = new ArrayList<>(List.of("-g", "-nowarn", "-proc:none", "-d", classes));
        javac.addAll(List.of(words).subList(1, words.length));
        if (ToolProvider.getSystemJavaCompiler().run(null, null, null, javac.toArray(String[]::new)) != 0) {
            System.exit(1);
        }
        Path listing = Files.writeString(
                Files.createTempFile("scope", ".txt"),
                "Primordial,Java,stdlib,base\nPrimordial,Java,jarFile,primordial.jar.model\n"
                        + "Application,Java,binaryDir," + classes + "\n");
        var scope = AnalysisScopeReader.instance.readJavaScope(listing.toString(), null, Wala.class.getClassLoader());
        scope.setExclusions(new FileOfClasses(new ByteArrayInputStream(EXCLUDED.getBytes())));
        var hierarchy = ClassHierarchyFactory.makeWithRoot(scope);
        var options = new AnalysisOptions(scope, Util.makeMainEntrypoints(hierarchy));
        options.setReflectionOptions(AnalysisOptions.ReflectionOptions.NONE);
        CallGraph graph = Util.makeZeroOneCFABuilder(Language.JAVA, options, new AnalysisCacheImpl(), hierarchy)
                .makeCallGraph(options, null);
        List<Object> methods = new ArrayList<>();
        for (CGNode node : graph) {
            methods.add(Map.of("method", method(node.getMethod().getReference()), "callSites", sites(graph, node)));
        }
        Files.writeString(Path.of(words[0]), new Gson().toJson(Map.of("reachableMethods", methods)));
    }

    private static List<Object> sites(CallGraph graph, CGNode node) {
        List<Object> sites = new ArrayList<>();
        IMethod caller = node.getMethod();
        node.iterateCallSites().forEachRemaining(site -> sites.add(Map.of(
                "declaredTarget", method(site.getDeclaredTarget()),
                "line", caller.isWalaSynthetic() ? -1 : caller.getLineNumber(site.getProgramCounter()),
                "targets", graph.getPossibleTargets(node, site).stream()
                        .map(target -> method(target.getMethod().getReference()))
                        .toList())));
        return sites;
    }

    private static Object method(MethodReference method) {
        return Map.of(
                "name", method.getName().toString(),
                "declaringClass", descriptor(method.getDeclaringClass()),
                "returnType", descriptor(method.getReturnType()),
                "parameterTypes", IntStream.range(0, method.getNumberOfParameters())
                        .mapToObj(at -> descriptor(method.getParameterType(at)))
                        .toList());
    }

    private static String descriptor(TypeReference type) {
        String name = type.getName().toString();
        return name.matches("\\[*L.*") ? name + ";" : name;
    }
}
