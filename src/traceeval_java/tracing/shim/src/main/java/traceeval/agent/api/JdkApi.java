package traceeval.agent.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.source.util.JavacTask;
import java.io.FileOutputStream;
import java.io.IOException;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import javax.lang.model.element.Element;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.ModuleElement;
import javax.lang.model.element.TypeElement;
import javax.lang.model.element.TypeParameterElement;
import javax.lang.model.type.ArrayType;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.type.TypeVariable;
import javax.lang.model.type.WildcardType;
import javax.lang.model.util.ElementFilter;
import javax.lang.model.util.Elements;
import javax.tools.ToolProvider;

/**
 * Lists the signatures of Java 17's library when the jar is built, for the analyses that read
 * source without a compiler. The list is a zip with a file for each package; see jdk_api.py.
 */
public final class JdkApi {
  private static final Set<Modifier> FLAGS = Set.of(Modifier.ABSTRACT, Modifier.STATIC);

  private JdkApi() {}

  /** The argument is the file to write. */
  public static void main(String[] arguments) throws IOException {
    List<String> options = List.of("--release", "17", "-proc:none");
    JavacTask task =
        (JavacTask)
            ToolProvider.getSystemJavaCompiler().getTask(null, null, null, options, null, null);
    Elements elements = task.getElements();
    elements.getTypeElement("java.lang.Object"); // Makes javac find the modules.
    SortedMap<String, SortedMap<String, String>> packages = new TreeMap<>();
    for (ModuleElement module : List.copyOf(elements.getAllModuleElements())) {
      if (!module.getQualifiedName().toString().startsWith("java.")) {
        continue;
      }
      for (ModuleElement.ExportsDirective export :
          ElementFilter.exportsIn(module.getDirectives())) {
        if (export.getTargetModules() == null) {
          SortedMap<String, String> types = new TreeMap<>();
          describeTypesIn(export.getPackage(), types);
          packages.put(export.getPackage().getQualifiedName().toString(), types);
        }
      }
    }
    try (ZipOutputStream zip = new ZipOutputStream(new FileOutputStream(arguments[0]))) {
      for (Map.Entry<String, SortedMap<String, String>> each : packages.entrySet()) {
        ZipEntry entry = new ZipEntry(each.getKey());
        entry.setTimeLocal(LocalDateTime.of(2000, 1, 1, 0, 0));
        zip.putNextEntry(entry);
        zip.write(String.join("\n\n", each.getValue().values()).getBytes(UTF_8));
      }
    }
  }

  private static void describeTypesIn(Element container, Map<String, String> types) {
    for (TypeElement type : ElementFilter.typesIn(container.getEnclosedElements())) {
      List<TypeMirror> bases = new ArrayList<>(type.getInterfaces());
      if (type.getSuperclass().getKind() == TypeKind.DECLARED) {
        bases.add(0, type.getSuperclass());
      }
      // Hidden classes are listed too, since visible ones inherit from them.
      String flags =
          (isVisible(type) ? "visible " : "") + (type.getKind().isInterface() ? "interface" : "");
      String name = type.getQualifiedName().toString();
      List<String> lines = new ArrayList<>();
      for (Element member : type.getEnclosedElements()) {
        if (isVisible(member) && !(member instanceof TypeElement)) {
          lines.add(describe(member));
        }
      }
      lines.sort(null);
      lines.add(0, line(name, flags, variables(type.getTypeParameters()), spell(bases, ";")));
      types.put(name, String.join("\n", lines));
      describeTypesIn(type, types);
    }
  }

  private static String describe(Element member) {
    String name = member.getSimpleName().toString();
    String flags =
        member.getModifiers().stream()
            .filter(FLAGS::contains)
            .map(Object::toString)
            .collect(Collectors.joining(" "));
    if (!(member instanceof ExecutableElement method)) {
      return line(name, flags, spell(member.asType()));
    }
    return line(
        name,
        flags + (method.isVarArgs() ? " varargs" : ""),
        spell(method.getReturnType()),
        variables(method.getTypeParameters()),
        spell(method.getParameters().stream().map(Element::asType).toList(), ";"));
  }

  private static String variables(List<? extends TypeParameterElement> variables) {
    return variables.stream().map(Object::toString).collect(Collectors.joining(";"));
  }

  private static String spell(List<? extends TypeMirror> types, String separator) {
    return types.stream().map(JdkApi::spell).collect(Collectors.joining(separator));
  }

  /** As in source, but a wildcard is its bound. */
  private static String spell(TypeMirror type) {
    return switch (type.getKind()) {
      case ARRAY -> spell(((ArrayType) type).getComponentType()) + "[]";
      case TYPEVAR -> ((TypeVariable) type).asElement().getSimpleName().toString();
      case WILDCARD -> {
        WildcardType wildcard = (WildcardType) type;
        TypeMirror bound =
            wildcard.getExtendsBound() == null
                ? wildcard.getSuperBound()
                : wildcard.getExtendsBound();
        yield bound == null ? "?" : spell(bound);
      }
      case DECLARED -> {
        DeclaredType declared = (DeclaredType) type;
        String arguments = spell(declared.getTypeArguments(), ",");
        yield ((TypeElement) declared.asElement()).getQualifiedName()
            + (arguments.isEmpty() ? "" : "<" + arguments + ">");
      }
      default -> type.toString();
    };
  }

  private static boolean isVisible(Element element) {
    Set<Modifier> modifiers = element.getModifiers();
    return modifiers.contains(Modifier.PUBLIC) || modifiers.contains(Modifier.PROTECTED);
  }

  private static String line(String... fields) {
    return String.join("\t", fields);
  }
}
