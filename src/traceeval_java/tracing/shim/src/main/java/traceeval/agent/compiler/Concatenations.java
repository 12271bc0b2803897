package traceeval.agent.compiler;

import java.util.Arrays;
import java.util.Set;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TypeInsnNode;
import org.objectweb.asm.tree.VarInsnNode;

/**
 * Joins strings with a StringBuilder, since linking javac's invokedynamic can take as long as the
 * JVM's start. It does so only where every operand is immutable and calls nothing of the program.
 */
final class Concatenations {
  private static final String STRING = "java/lang/String";
  private static final String BUILDER = "java/lang/StringBuilder";
  private static final Type OBJECT = Type.getType(Object.class);
  private static final Set<String> IMMUTABLE =
      Set.of(
          STRING,
          "java/lang/Boolean",
          "java/lang/Byte",
          "java/lang/Character",
          "java/lang/Double",
          "java/lang/Float",
          "java/lang/Integer",
          "java/lang/Long",
          "java/lang/Short");
  private static final char OPERAND = 1;

  /** A longer method could grow past a limit of the class file. */
  private static final int MOST_INSTRUCTIONS = 1000;

  private Concatenations() {}

  /** The operands are put into the variables from {@code freeSlot} on. */
  static void inline(MethodNode method, int freeSlot) {
    if (method.instructions.size() > MOST_INSTRUCTIONS) {
      return;
    }
    for (AbstractInsnNode instruction : method.instructions.toArray()) {
      if (instruction instanceof InvokeDynamicInsnNode call && isPlainConcatenation(call)) {
        Type[] operands = Type.getArgumentTypes(call.desc);
        method.instructions.insert(call, joining((String) call.bsmArgs[0], operands, freeSlot));
        method.instructions.remove(call);
      }
    }
  }

  private static boolean isPlainConcatenation(InvokeDynamicInsnNode call) {
    return call.bsm.getOwner().equals("java/lang/invoke/StringConcatFactory")
        && call.bsmArgs.length == 1
        && Arrays.stream(Type.getArgumentTypes(call.desc))
            .allMatch(
                type -> type.getSort() < Type.ARRAY || IMMUTABLE.contains(type.getInternalName()));
  }

  /** The recipe is the constant text, with a mark in the place of each operand. */
  private static InsnList joining(String recipe, Type[] operands, int freeSlot) {
    InsnList code = new InsnList();
    for (int i = operands.length - 1; i >= 0; i--) {
      code.add(new VarInsnNode(operands[i].getOpcode(Opcodes.ISTORE), freeSlot + 2 * i));
    }
    // Not toString(), which on some JDKs gives a shared empty string.
    code.add(new TypeInsnNode(Opcodes.NEW, STRING));
    code.add(new InsnNode(Opcodes.DUP));
    code.add(new TypeInsnNode(Opcodes.NEW, BUILDER));
    code.add(new InsnNode(Opcodes.DUP));
    code.add(new MethodInsnNode(Opcodes.INVOKESPECIAL, BUILDER, "<init>", "()V"));
    String[] texts = recipe.split(String.valueOf(OPERAND), -1);
    for (int i = 0; i < texts.length; i++) {
      if (!texts[i].isEmpty()) {
        code.add(new LdcInsnNode(texts[i]));
        code.add(append(OBJECT));
      }
      if (i < operands.length) {
        code.add(new VarInsnNode(operands[i].getOpcode(Opcodes.ILOAD), freeSlot + 2 * i));
        code.add(append(operands[i]));
      }
    }
    code.add(new MethodInsnNode(Opcodes.INVOKESPECIAL, STRING, "<init>", "(L" + BUILDER + ";)V"));
    return code;
  }

  private static MethodInsnNode append(Type operand) {
    Type parameter =
        switch (operand.getSort()) {
          case Type.BYTE, Type.SHORT -> Type.INT_TYPE;
          case Type.OBJECT -> OBJECT;
          default -> operand;
        };
    String descriptor = Type.getMethodDescriptor(Type.getObjectType(BUILDER), parameter);
    return new MethodInsnNode(Opcodes.INVOKEVIRTUAL, BUILDER, "append", descriptor);
  }
}
