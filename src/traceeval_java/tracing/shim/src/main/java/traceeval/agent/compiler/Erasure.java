package traceeval.agent.compiler;

import com.sun.source.util.JavacTask;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import javax.lang.model.element.Element;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.ArrayType;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeMirror;

/** Spells erased types, as node names do and as class files do. */
record Erasure(JavacTask task, Map<Element, SourceClass> declared) {
  String name(TypeMirror type) {
    TypeMirror erased = task.getTypes().erasure(type);
    return switch (erased.getKind()) {
      case ARRAY -> name(((ArrayType) erased).getComponentType()) + "[]";
      case DECLARED -> {
        TypeElement element = elementOf(erased);
        SourceClass own = declared.get(element);
        yield own == null ? element.getQualifiedName().toString() : own.name;
      }
      default -> erased.getKind().name().toLowerCase(Locale.ROOT);
    };
  }

  String descriptor(ExecutableElement method) {
    return "(" + parameters(method) + ")" + descriptor(method.getReturnType());
  }

  String parameters(ExecutableElement method) {
    return method.getParameters().stream()
        .map(parameter -> descriptor(parameter.asType()))
        .collect(Collectors.joining());
  }

  private String descriptor(TypeMirror type) {
    TypeMirror erased = task.getTypes().erasure(type);
    return switch (erased.getKind()) {
      case ARRAY -> "[" + descriptor(((ArrayType) erased).getComponentType());
      case DECLARED -> {
        String name = task.getElements().getBinaryName(elementOf(erased)).toString();
        yield "L" + name.replace('.', '/') + ";";
      }
      case BOOLEAN -> "Z";
      case LONG -> "J";
      default -> erased.getKind().name().substring(0, 1);
    };
  }

  private static TypeElement elementOf(TypeMirror type) {
    return (TypeElement) ((DeclaredType) type).asElement();
  }
}
