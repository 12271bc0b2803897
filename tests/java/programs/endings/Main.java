import java.net.*;
import java.nio.file.*;

public class Main {
    static class Broken { static int value = fail(); }
    public static class Isolated { public static void run() { helper(); } static void helper() { } }
    static class Deep { Deep() { try { new Deep(); } finally { tidy(); } } }

    static int fail() { throw new IllegalStateException(); }
    static void tidy() { }
    static void dive() { dive(); }
    static void recovered() { }
    static synchronized void locked() { synchronized (Main.class) { fail(); } }
    static void worker() { Thread.currentThread().interrupt(); interrupted(); }
    static void interrupted() { }
    static boolean check() { return true; }
    static void last() { System.out.println("halting"); System.out.close(); System.err.close(); end(); }
    static void end() { Runtime.getRuntime().halt(0); }

    public static void main(String[] args) throws Exception {
        assert check();
        try { dive(); } catch (StackOverflowError e) { recovered(); }
        try { new Deep(); } catch (StackOverflowError e) { recovered(); }
        try { Broken.value++; } catch (ExceptionInInitializerError e) { recovered(); }
        try { locked(); } catch (IllegalStateException e) { recovered(); }
        Thread thread = new Thread(Main::worker);
        thread.start();
        thread.join();
        URL[] classes = {Main.class.getProtectionDomain().getCodeSource().getLocation()};
        new URLClassLoader(classes, null).loadClass("Main$Isolated").getMethod("run").invoke(null);
        System.out.println(Files.readString(Files.writeString(Files.createTempFile("a", "b"), "temporary")));
        last();
    }
}
