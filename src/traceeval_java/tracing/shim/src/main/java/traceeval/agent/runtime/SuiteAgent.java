package traceeval.agent.runtime;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.security.ProtectionDomain;
import java.util.HashSet;
import java.util.Set;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/** Starts in the JVM of a project's tests, whose classes are instrumented already. */
public final class SuiteAgent {
  private SuiteAgent() {}

  /**
   * The argument is the seed, the engine, whether to watch for files and processes, and the table
   * of frames, with commas.
   */
  public static void premain(String argument, Instrumentation instrumentation)
      throws IOException, UnmodifiableClassException {
    String[] settings = argument.split(",", 4);
    RealStack.load(new File(settings[3]));
    Report.collect();
    Agent.prepare(Integer.parseInt(settings[0]), settings[1]);
    if (Boolean.parseBoolean(settings[2])) {
      Watcher.install(instrumentation);
    }
  }

  /** Makes the JDK tell {@link Surroundings} of each file opened and each process started. */
  private static final class Watcher implements ClassFileTransformer {
    private static final String SURROUNDINGS = Type.getInternalName(Surroundings.class);
    private static final Set<String> OPENS =
        Set.of("<init>", "open", "newInputStream", "newByteChannel", "copy");

    private final Set<Class<?>> changed = new HashSet<>();

    static void install(Instrumentation instrumentation) throws UnmodifiableClassException {
      Class<?>[] watched = {
        FileInputStream.class,
        RandomAccessFile.class,
        Files.class,
        FileChannel.class,
        ProcessBuilder.class
      };
      // Loading it from inside the opening of a file would open another.
      Surroundings.opened(new File(""));
      Watcher watcher = new Watcher();
      instrumentation.addTransformer(watcher, true);
      instrumentation.retransformClasses(watched);
      instrumentation.removeTransformer(watcher);
      // The JVM ignores a transformer that throws.
      if (watcher.changed.size() < watched.length) {
        throw new IllegalStateException("This JDK is newer than traceeval's agent can read.");
      }
    }

    @Override
    public byte[] transform(
        ClassLoader loader, String name, Class<?> type, ProtectionDomain domain, byte[] code) {
      if (type == null) {
        return null;
      }
      ClassReader reader = new ClassReader(code);
      ClassWriter writer = new ClassWriter(reader, ClassWriter.COMPUTE_MAXS);
      reader.accept(
          new ClassVisitor(Opcodes.ASM9, writer) {
            @Override
            public MethodVisitor visitMethod(
                int access, String method, String descriptor, String signature, String[] thrown) {
              MethodVisitor next = super.visitMethod(access, method, descriptor, signature, thrown);
              boolean opens =
                  OPENS.contains(method)
                      && (descriptor.startsWith("(Ljava/io/File;")
                          || descriptor.startsWith("(Ljava/nio/file/Path;"));
              return opens || method.equals("start") ? noticing(next, opens, access) : next;
            }
          },
          0);
      byte[] result = writer.toByteArray();
      changed.add(type);
      return result;
    }

    private static MethodVisitor noticing(MethodVisitor next, boolean opens, int access) {
      return new MethodVisitor(Opcodes.ASM9, next) {
        @Override
        public void visitCode() {
          super.visitCode();
          if (opens) {
            visitVarInsn(Opcodes.ALOAD, (access & Opcodes.ACC_STATIC) == 0 ? 1 : 0);
            visitMethodInsn(
                Opcodes.INVOKESTATIC, SURROUNDINGS, "opened", "(Ljava/lang/Object;)V", false);
          } else {
            visitLdcInsn("subprocess");
            visitMethodInsn(
                Opcodes.INVOKESTATIC, SURROUNDINGS, "influence", "(Ljava/lang/String;)V", false);
          }
        }
      };
    }
  }
}
