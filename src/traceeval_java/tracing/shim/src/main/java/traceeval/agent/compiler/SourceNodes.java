package traceeval.agent.compiler;

import com.sun.source.tree.BlockTree;
import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.LambdaExpressionTree;
import com.sun.source.tree.LineMap;
import com.sun.source.tree.MemberReferenceTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.NewClassTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.SourcePositions;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreePathScanner;
import com.sun.source.util.Trees;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import javax.lang.model.element.Element;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.TypeElement;
import javax.lang.model.element.VariableElement;
import javax.lang.model.util.ElementFilter;
import traceeval.agent.runtime.Report;

/**
 * Names and numbers a program's nodes, for both engines.
 *
 * <p>It finds them in the trees as parsed, since attribution adds members and moves expressions,
 * and names them afterwards, when the types of their parameters are known.
 */
final class SourceNodes {
  private final JavacTask task;
  private final Trees trees;
  private final List<SourceFile> sources;
  private final List<Definition> definitions = new ArrayList<>();
  private final Map<String, Integer> counts = new HashMap<>();
  private final Map<String, Integer> numbers = new LinkedHashMap<>();
  private final Map<String, SourceFile> writtenIn = new HashMap<>();
  private final Map<String, SourceClass> classes = new HashMap<>();
  private int numberedElsewhere;

  /** A class, method or lambda. */
  private static final class Definition {
    final TreePath path;
    final Definition parent;
    final SourceClass owner;

    /** What the names of the lambdas directly inside it begin with. */
    String prefix;

    /** Of a lambda. */
    SourceClass.Lines lines;

    int lambdaDepth;

    Definition(TreePath path, Definition parent, SourceClass owner) {
      this.path = path;
      this.parent = parent;
      this.owner = owner;
    }
  }

  SourceNodes(
      JavacTask task, Iterable<? extends CompilationUnitTree> units, List<SourceFile> sources) {
    this.task = task;
    this.trees = Trees.instance(task);
    this.sources = sources;
    for (CompilationUnitTree unit : units) {
      new Finder(unit, SourceFile.of(unit, sources)).scan(unit, null);
    }
  }

  /**
   * A line for each, in the order of their numbers: its name, a tab, and its file's place among the
   * sources, which is -1 for a static initializer that nobody wrote.
   */
  String table() {
    StringJoiner lines = new StringJoiner("\n");
    for (String name : numbers.keySet()) {
      lines.add(
          name + "\t" + (writtenIn.containsKey(name) ? sources.indexOf(writtenIn.get(name)) : -1));
    }
    return lines.toString();
  }

  /** Null for a class that javac made up. */
  SourceClass classNamed(String binaryName) {
    return classes.get(binaryName);
  }

  /** Leaves the first numbers to a library that was compiled earlier. */
  void numberAfter(int count) {
    numberedElsewhere = count;
  }

  /** Call this between attribution and generation. */
  void name() {
    Map<Element, SourceClass> declared = new IdentityHashMap<>();
    for (Definition definition : definitions) {
      if (definition.path.getLeaf() instanceof ClassTree) {
        TypeElement type = (TypeElement) trees.getElement(definition.path);
        declared.put(type, definition.owner);
        classes.put(task.getElements().getBinaryName(type).toString(), definition.owner);
      }
    }
    Erasure erasure = new Erasure(task, declared);
    Map<Element, Integer> constructors = new IdentityHashMap<>();
    for (Definition definition : definitions) {
      SourceClass owner = definition.owner;
      Tree tree = definition.path.getLeaf();
      if (tree instanceof ClassTree) {
        definition.prefix = owner.name + ":";
        owner.initializer = number(owner.initializerName());
      } else if (tree instanceof MethodTree) {
        ExecutableElement method = (ExecutableElement) trees.getElement(definition.path);
        String name = owner.name + ":" + method.getSimpleName() + parameters(method, erasure);
        definition.prefix = name + ".";
        writtenIn.put(name, owner.file);
        if (method.getKind() == ElementKind.CONSTRUCTOR) {
          constructors.put(method, number(name));
        } else {
          owner.methods.put(method.getSimpleName() + erasure.descriptor(method), number(name));
        }
      } else {
        String name = next(definition.parent.prefix + "<lambda");
        definition.prefix = name + ".";
        writtenIn.put(name, owner.file);
        owner.lambdas.add(
            new SourceClass.Lambda(definition.lines, definition.lambdaDepth, number(name)));
      }
    }
    declared.forEach(
        (type, owner) -> {
          for (ExecutableElement each : ElementFilter.constructorsIn(type.getEnclosedElements())) {
            int node = constructors.getOrDefault(each, Report.NO_NODE);
            owner.constructors.add(new SourceClass.Constructor(erasure.parameters(each), node));
          }
        });
  }

  private static String parameters(ExecutableElement method, Erasure erasure) {
    StringJoiner names = new StringJoiner(",", "(", ")");
    for (VariableElement parameter : method.getParameters()) {
      names.add(erasure.name(parameter.asType()));
    }
    return names.toString();
  }

  private int number(String name) {
    return numbers.computeIfAbsent(name, unused -> numberedElsewhere + numbers.size() + 1);
  }

  private String next(String stem) {
    return stem + counts.merge(stem, 1, Integer::sum) + ">";
  }

  private final class Finder extends TreePathScanner<Void, Definition> {
    private final CompilationUnitTree unit;
    private final SourceFile file;
    private final Map<ClassTree, String> namesOfBodies = new IdentityHashMap<>();

    Finder(CompilationUnitTree unit, SourceFile file) {
      this.unit = unit;
      this.file = file;
    }

    @Override
    public Void visitClass(ClassTree tree, Definition around) {
      String name = namesOfBodies.get(tree);
      if (name == null) {
        Object outer = around == null ? unit.getPackageName() : around.owner.name;
        name = (outer == null ? "" : outer + ".") + tree.getSimpleName();
      }
      SourceClass declared = new SourceClass(name, file);
      if (tree.getMembers().stream().anyMatch(member -> initializesStatically(member, tree))) {
        writtenIn.put(declared.initializerName(), file);
      }
      return super.visitClass(tree, define(around, declared));
    }

    private static boolean initializesStatically(Tree member, ClassTree owner) {
      if (member instanceof VariableTree field && field.getInitializer() != null) {
        return field.getModifiers().getFlags().contains(Modifier.STATIC)
            || owner.getKind() == Tree.Kind.INTERFACE
            || owner.getKind() == Tree.Kind.ANNOTATION_TYPE;
      }
      return member instanceof BlockTree block && block.isStatic();
    }

    @Override
    public Void visitNewClass(NewClassTree tree, Definition around) {
      // In this order, so that anonymous classes are counted by the position of their `new`.
      scan(tree.getEnclosingExpression(), around);
      ClassTree body = tree.getClassBody();
      if (body != null && body.getKind() == Tree.Kind.ENUM) {
        VariableTree constant = (VariableTree) getCurrentPath().getParentPath().getLeaf();
        namesOfBodies.put(body, around.owner.name + "." + constant.getName());
      } else if (body != null) {
        namesOfBodies.put(body, next(around.owner.name + ".<anon"));
      }
      scan(tree.getArguments(), around);
      return scan(body, around);
    }

    @Override
    public Void visitMethod(MethodTree tree, Definition around) {
      boolean isNode = tree.getBody() != null && !Stubs.isStub(tree);
      return isNode ? scan(tree.getBody(), define(around, around.owner)) : null;
    }

    @Override
    public Void visitLambdaExpression(LambdaExpressionTree tree, Definition around) {
      Definition lambda = define(around, around.owner);
      lambda.lines = linesOf(tree);
      lambda.lambdaDepth = around.lambdaDepth + 1;
      return scan(tree.getBody(), lambda);
    }

    @Override
    public Void visitMemberReference(MemberReferenceTree tree, Definition around) {
      around.owner.methodReferences.add(linesOf(tree));
      return super.visitMemberReference(tree, around);
    }

    private Definition define(Definition around, SourceClass owner) {
      Definition definition = new Definition(getCurrentPath(), around, owner);
      definitions.add(definition);
      return definition;
    }

    private SourceClass.Lines linesOf(Tree tree) {
      SourcePositions positions = trees.getSourcePositions();
      LineMap lines = unit.getLineMap();
      return new SourceClass.Lines(
          lines.getLineNumber(positions.getStartPosition(unit, tree)),
          lines.getLineNumber(positions.getEndPosition(unit, tree) - 1));
    }
  }
}
