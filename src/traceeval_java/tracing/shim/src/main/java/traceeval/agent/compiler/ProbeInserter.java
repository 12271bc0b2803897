package traceeval.agent.compiler;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TryCatchBlockNode;
import org.objectweb.asm.tree.VarInsnNode;
import traceeval.agent.runtime.Probe;
import traceeval.agent.runtime.Report;

/**
 * Makes one method the thread's current node from its start until it returns or throws.
 *
 * <p>No handler may cover a call of super(...) or this(...), so an exception can leave a
 * constructor unseen. Whatever is called there therefore leaves the node unknown if it throws: the
 * program's constructors, made-up ones too, by their handlers, and any other from the outset.
 */
final class ProbeInserter {
  /** How many variables it adds to a method, at the most. */
  static final int SLOTS = 3;

  private static final String PROBE = Type.getInternalName(Probe.class);
  private static final Set<String> NEVER_THROW =
      Set.of("java.lang.Object", "java.lang.Enum", "java.lang.Record", "java.lang.Number");

  private final String owner;
  private final MethodNode method;
  private final InsnList code;
  private final int node;
  private final Set<String> programClasses;

  // After the method's own variables, whose numbers show in the message of a NullPointerException.
  private final int probeSlot;
  private final int beforeSlot;
  private final int ownSlot;

  /** Whether it keeps the value that it gave the probe, to give it again in a handler. */
  private final boolean keepsOwn;

  /** The node is NO_NODE for a constructor that javac made up. */
  ProbeInserter(String owner, MethodNode method, int node, Set<String> programClasses) {
    this.owner = owner;
    this.method = method;
    this.code = method.instructions;
    this.node = node;
    this.programClasses = programClasses;
    this.probeSlot = method.maxLocals;
    this.beforeSlot = probeSlot + 1;
    this.ownSlot = probeSlot + 2;
    this.keepsOwn =
        node != Report.NO_NODE && (!method.tryCatchBlocks.isEmpty() || callsForeignSuper());
  }

  void insert() {
    resumeInHandlers();
    for (AbstractInsnNode instruction : code.toArray()) {
      int opcode = instruction.getOpcode();
      if (instruction instanceof FrameNode frame) {
        frame.local = withOurVariables(frame.local);
      } else if (opcode >= Opcodes.IRETURN && opcode <= Opcodes.RETURN) {
        code.insertBefore(instruction, setNode(before()));
      }
    }
    LabelNode start = new LabelNode();
    LabelNode end = new LabelNode();
    code.insert(start);
    code.add(end);
    if (method.name.equals("<init>")) {
      guardConstructor(start, end);
    } else {
      onThrow(start, end, parameters(owner), before());
    }
    code.insert(entry());
  }

  private InsnList entry() {
    InsnList entry = new InsnList();
    entry.add(new MethodInsnNode(Opcodes.INVOKESTATIC, PROBE, "ofThisThread", "()L" + PROBE + ";"));
    entry.add(new InsnNode(Opcodes.DUP));
    entry.add(new VarInsnNode(Opcodes.ASTORE, probeSlot));
    if (node == Report.NO_NODE) {
      entry.add(new FieldInsnNode(Opcodes.GETFIELD, PROBE, "node", "I"));
    } else {
      String name = method.name.equals("<clinit>") ? "initialize" : "enter";
      entry.add(new LdcInsnNode(node));
      entry.add(new MethodInsnNode(Opcodes.INVOKEVIRTUAL, PROBE, name, "(I)I"));
    }
    entry.add(new VarInsnNode(Opcodes.ISTORE, beforeSlot));
    if (keepsOwn) {
      entry.add(new VarInsnNode(Opcodes.ALOAD, probeSlot));
      entry.add(new FieldInsnNode(Opcodes.GETFIELD, PROBE, "node", "I"));
      entry.add(new VarInsnNode(Opcodes.ISTORE, ownSlot));
    }
    return entry;
  }

  /** A method that catches knows again that it is the current node. */
  private void resumeInHandlers() {
    Set<LabelNode> handlers = new LinkedHashSet<>();
    method.tryCatchBlocks.forEach(block -> handlers.add(block.handler));
    for (LabelNode handler : handlers) {
      // The JIT compilers give up on a handler that can throw into itself, so this goes after the
      // first instruction of a finally block, and nowhere in the one that releases a monitor.
      AbstractInsnNode second = following(following(handler));
      AbstractInsnNode third = following(second);
      if (third == null || third.getOpcode() == Opcodes.MONITOREXIT) {
        continue;
      }
      if (second.getOpcode() == Opcodes.NEW) {
        code.insert(second, setNode(own())); // Frames refer to the label just before a NEW.
      } else {
        code.insertBefore(second, setNode(own()));
      }
    }
  }

  private void guardConstructor(LabelNode start, LabelNode end) {
    List<Object> uninitialized = parameters(Opcodes.UNINITIALIZED_THIS);
    MethodInsnNode delegation = superOrThisCall();
    if (delegation == null) {
      onThrow(start, end, uninitialized, unknown());
      return;
    }
    LabelNode leaving = new LabelNode();
    LabelNode back = new LabelNode();
    code.insertBefore(delegation, leaving);
    code.insert(delegation, back);
    if (callsForeignSuper()) {
      code.insertBefore(leaving, setNode(unknown()));
      code.insert(back, setNode(own()));
    }
    onThrow(start, leaving, uninitialized, unknown());
    onThrow(back, end, parameters(owner), unknown());
  }

  /** Whether this constructor calls one that is not the program's, and that may throw. */
  private boolean callsForeignSuper() {
    MethodInsnNode delegation = method.name.equals("<init>") ? superOrThisCall() : null;
    if (delegation == null) {
      return false;
    }
    String target = delegation.owner.replace('/', '.');
    return !programClasses.contains(target) && !NEVER_THROW.contains(target);
  }

  private MethodInsnNode superOrThisCall() {
    int underConstruction = 0;
    for (AbstractInsnNode instruction : code) {
      if (instruction.getOpcode() == Opcodes.NEW) {
        underConstruction++;
      } else if (instruction instanceof MethodInsnNode call
          && call.name.equals("<init>")
          && underConstruction-- == 0) {
        return call;
      }
    }
    return null;
  }

  private void onThrow(LabelNode from, LabelNode to, List<Object> locals, AbstractInsnNode value) {
    LabelNode handler = new LabelNode();
    Object[] variables = withOurVariables(locals).toArray();
    Object[] stack = {"java/lang/Throwable"};
    code.add(handler);
    code.add(new FrameNode(Opcodes.F_NEW, variables.length, variables, 1, stack));
    code.add(setNode(value));
    code.add(new InsnNode(Opcodes.ATHROW));
    method.tryCatchBlocks.add(new TryCatchBlockNode(from, to, handler, null));
  }

  /** The JVM does without them in a handler's frame, but Mockito cannot rewrite such a method. */
  private List<Object> parameters(Object self) {
    List<Object> locals = new ArrayList<>();
    if ((method.access & Opcodes.ACC_STATIC) == 0) {
      locals.add(self);
    }
    for (Type type : Type.getArgumentTypes(method.desc)) {
      locals.add(
          switch (type.getSort()) {
            case Type.OBJECT, Type.ARRAY -> type.getInternalName();
            case Type.LONG -> Opcodes.LONG;
            case Type.FLOAT -> Opcodes.FLOAT;
            case Type.DOUBLE -> Opcodes.DOUBLE;
            default -> Opcodes.INTEGER;
          });
    }
    return locals;
  }

  private List<Object> withOurVariables(List<Object> locals) {
    int slots = 0;
    for (Object type : locals) {
      slots += Opcodes.LONG.equals(type) || Opcodes.DOUBLE.equals(type) ? 2 : 1;
    }
    List<Object> all = new ArrayList<>(locals);
    all.addAll(Collections.nCopies(probeSlot - slots, Opcodes.TOP));
    all.add(PROBE);
    all.addAll(Collections.nCopies(keepsOwn ? 2 : 1, Opcodes.INTEGER));
    return all;
  }

  private InsnList setNode(AbstractInsnNode value) {
    InsnList assignment = new InsnList();
    assignment.add(new VarInsnNode(Opcodes.ALOAD, probeSlot));
    assignment.add(value);
    assignment.add(new FieldInsnNode(Opcodes.PUTFIELD, PROBE, "node", "I"));
    return assignment;
  }

  private AbstractInsnNode own() {
    return node == Report.NO_NODE ? before() : new VarInsnNode(Opcodes.ILOAD, ownSlot);
  }

  private AbstractInsnNode before() {
    return new VarInsnNode(Opcodes.ILOAD, beforeSlot);
  }

  private static AbstractInsnNode unknown() {
    return new LdcInsnNode(Probe.UNKNOWN);
  }

  /** The next real instruction, past labels, lines and frames. Null at the end. */
  private static AbstractInsnNode following(AbstractInsnNode instruction) {
    AbstractInsnNode next = instruction == null ? null : instruction.getNext();
    while (next != null && next.getOpcode() < 0) {
      next = next.getNext();
    }
    return next;
  }
}
