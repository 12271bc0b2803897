package traceeval.agent.compiler;

import java.util.regex.Pattern;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import traceeval.agent.runtime.Time;

/** Makes a program's own sleeps and readings of the clock go through {@link Time}. */
final class Clocks {
  private static final String CLOCK = "Ljava/time/Clock;";
  private static final String ZONE = "Ljava/time/ZoneId;";
  private static final String MILLIS = "java/lang/System.currentTimeMillis()J";
  private static final Pattern NOW =
      Pattern.compile("java/time/[\\w/]+\\.now\\((Ljava/time/ZoneId;)?\\).*");
  private static final Pattern CALENDAR =
      Pattern.compile(
          "java/util/(Gregorian)?Calendar\\.(getInstance|<init>)\\((Ljava/util/\\w+;)*\\).*");

  private Clocks() {}

  static void redirect(ClassNode owner, MethodNode method) {
    for (AbstractInsnNode instruction : method.instructions.toArray()) {
      if (instruction instanceof MethodInsnNode call && call.owner.startsWith("java/")) {
        // After super(...), the object is not on the stack.
        boolean mayBeSuper = call.name.equals("<init>") && call.owner.equals(owner.superName);
        redirect(call, method.instructions, mayBeSuper);
      } else if (instruction instanceof InvokeDynamicInsnNode dynamic
          && dynamic.bsmArgs.length == 3
          && dynamic.bsmArgs[1] instanceof Handle target
          && MILLIS.equals(target.getOwner() + "." + target.getName() + target.getDesc())) {
        dynamic.bsmArgs[1] =
            new Handle(
                Opcodes.H_INVOKESTATIC, Type.getInternalName(Time.class), "millis", "()J", false);
      }
    }
  }

  private static void redirect(MethodInsnNode call, InsnList code, boolean mayBeSuper) {
    String target = call.owner + "." + call.name + call.desc;
    if (target.equals(MILLIS)) {
      code.set(call, Engines.call(Time.class, "millis", "()J"));
    } else if (target.equals("java/lang/System.nanoTime()J")) {
      code.set(call, Engines.call(Time.class, "nanos", "()J"));
    } else if (call.name.equals("sleep")) {
      code.insert(call, Engines.call(Time.class, "wakeLate", "()V"));
    } else if (target.equals("java/util/Date.<init>()V")) {
      code.insertBefore(call, Engines.call(Time.class, "millis", "()J"));
      call.desc = "(J)V";
    } else if (target.startsWith("java/time/Clock.system")) {
      code.insert(call, Engines.call(Time.class, "shifted", "(" + CLOCK + ")" + CLOCK));
    } else if (call.name.equals("now") && NOW.matcher(target).matches()) {
      String zone = call.desc.startsWith("()") ? "" : ZONE;
      code.insertBefore(call, Engines.call(Time.class, "clock", "(" + zone + ")" + CLOCK));
      call.desc = "(" + CLOCK + ")" + Type.getReturnType(call.desc).getDescriptor();
    } else if (call.owner.endsWith("Calendar")
        && CALENDAR.matcher(target).matches()
        && !mayBeSuper) {
      code.insert(call, Engines.call(Time.class, "set", "(Ljava/util/Calendar;)V"));
      code.insert(call, new InsnNode(Opcodes.DUP));
    }
  }
}
