package traceeval.agent.compiler;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.AnnotationNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.FieldNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TypeInsnNode;
import org.objectweb.asm.tree.VarInsnNode;
import traceeval.agent.runtime.Surroundings;

/** Inserts the calls by which a project's code tells {@link Surroundings} what a test rests on. */
final class Notices {
  /**
   * Only a project's own use counts: test frameworks draw random names and generate classes too.
   */
  private static final Map<String, Pattern> INFLUENCES =
      Map.of(
          "random data",
          Pattern.compile(
              "java/util/(Splittable)?Random\\.<init>\\(\\)|java/lang/(Strict)?Math\\.random\\("
                  + "|java/util/concurrent/ThreadLocalRandom\\.|java/security/SecureRandom\\."
                  + "|java/util/UUID\\.randomUUID|java/util/Collections\\.shuffle\\([^;]*;\\)"
                  + "|java/util/random/RandomGenerator\\.(of|getDefault)\\("
                  + "|org/apache/commons/lang3?/Random(String)?Utils\\.|[\\w/]+/Faker\\.<init>"),
          "generated code",
          Pattern.compile(
              "javax/script/\\w+\\.eval\\(|javax/tools/JavaCompiler\\.|[^.]+\\.defineClass\\("));

  private static final Pattern TAKES_PARAMETERS =
      Pattern.compile("L(?!org/junit/jupiter/api/Test;).*(Test|Theory|TestTemplate);");
  private static final Pattern PASSES_PARAMETERS =
      Pattern.compile(".*/(RunWith|ParameterizedClass);");
  private static final Pattern HOLDS_PARAMETER = Pattern.compile("Lorg/junit/.*[/$]Parameter;");
  private static final String PRIMITIVES = "ZCBSIFJD";
  private static final List<String> BOXES =
      List.of("Boolean", "Character", "Byte", "Short", "Integer", "Float", "Long", "Double");

  private Notices() {}

  static void ofDoubt(MethodNode method, String doubt) {
    if (method.instructions.size() > 0) {
      method.instructions.insert(notice("doubt", doubt));
    }
  }

  static void ofInfluences(MethodNode method) {
    for (AbstractInsnNode instruction : method.instructions.toArray()) {
      String target = targetOf(instruction);
      if (target != null) {
        INFLUENCES.forEach(
            (influence, calls) -> {
              if (calls.matcher(target).lookingAt()) {
                method.instructions.insertBefore(instruction, notice("influence", influence));
              }
            });
      }
    }
  }

  /** Passes on what a runner gave to a test: as arguments, to its constructor, or in fields. */
  static void ofArguments(ClassNode owner, MethodNode method) {
    boolean isConstructor = method.name.equals("<init>");
    boolean isGiven =
        isConstructor
            ? has(owner.visibleAnnotations, PASSES_PARAMETERS)
            : has(method.visibleAnnotations, TAKES_PARAMETERS);
    if (!isGiven || (method.access & Opcodes.ACC_STATIC) != 0 || method.instructions.size() == 0) {
      return;
    }
    List<InsnList> values = new ArrayList<>();
    for (FieldNode field : isConstructor ? List.<FieldNode>of() : owner.fields) {
      if (has(field.visibleAnnotations, HOLDS_PARAMETER)
          && (field.access & Opcodes.ACC_STATIC) == 0) {
        values.add(
            boxed(
                Type.getType(field.desc),
                new VarInsnNode(Opcodes.ALOAD, 0),
                new FieldInsnNode(Opcodes.GETFIELD, owner.name, field.name, field.desc)));
      }
    }
    int slot = 1;
    for (Type type : Type.getArgumentTypes(method.desc)) {
      values.add(boxed(type, new VarInsnNode(type.getOpcode(Opcodes.ILOAD), slot)));
      slot += type.getSize();
    }
    if (!values.isEmpty()) {
      InsnList code = arrayOf(values);
      code.add(Engines.call(Surroundings.class, "given", "([Ljava/lang/Object;)V"));
      method.instructions.insert(code);
    }
  }

  private static String targetOf(AbstractInsnNode instruction) {
    if (instruction instanceof InvokeDynamicInsnNode dynamic
        && dynamic.bsmArgs.length > 1
        && dynamic.bsmArgs[1] instanceof Handle reference) {
      return reference.getOwner() + "." + reference.getName() + reference.getDesc();
    }
    return instruction instanceof MethodInsnNode call
        ? call.owner + "." + call.name + call.desc
        : null;
  }

  private static InsnList arrayOf(List<InsnList> values) {
    InsnList code = new InsnList();
    code.add(new LdcInsnNode(values.size()));
    code.add(new TypeInsnNode(Opcodes.ANEWARRAY, "java/lang/Object"));
    for (int i = 0; i < values.size(); i++) {
      code.add(new InsnNode(Opcodes.DUP));
      code.add(new LdcInsnNode(i));
      code.add(values.get(i));
      code.add(new InsnNode(Opcodes.AASTORE));
    }
    return code;
  }

  private static InsnList boxed(Type type, AbstractInsnNode... loading) {
    InsnList code = new InsnList();
    List.of(loading).forEach(code::add);
    if (type.getSort() < Type.ARRAY) {
      String box = "java/lang/" + BOXES.get(PRIMITIVES.indexOf(type.getDescriptor()));
      code.add(
          new MethodInsnNode(Opcodes.INVOKESTATIC, box, "valueOf", "(" + type + ")L" + box + ";"));
    }
    return code;
  }

  private static boolean has(List<AnnotationNode> annotations, Pattern wanted) {
    return annotations != null
        && annotations.stream().anyMatch(each -> wanted.matcher(each.desc).matches());
  }

  private static InsnList notice(String name, String text) {
    InsnList code = new InsnList();
    code.add(new LdcInsnNode(text));
    code.add(Engines.call(Surroundings.class, name, "(Ljava/lang/String;)V"));
    return code;
  }
}
