import java.io.*;
import java.util.function.*;

public class Main {
    interface Stored extends Runnable, Serializable { }
    interface Parts { Runnable FIELD = () -> a(); default Runnable made() { return () -> b(); } }
    static class Top { void up() { } Top() { } Top(Runnable r) { r.run(); } }
    enum Op {
        ONE(() -> a()) { final Runnable own = () -> b(); @Override void go() { own.run(); } },
        TWO(new Runnable() { public void run() { } });
        Op(Runnable r) { r.run(); }
        void go() { }
    }
    static class Low extends Top {
        Low() { super(() -> c()); }
        @Override void up() { Runnable r = super::up, s = () -> { }; r.run(); s.run(); }
    }

    static void a() { }
    static void b() { }
    static void c() { }
    static int sum(int... all) { return 0; }

    static void curried() { Supplier<Supplier<Runnable>> f = () -> () -> () -> a(); f.get().get().run(); }
    static void references() { IntBinaryOperator s = Main::sum; Supplier<IntFunction<int[]>> m = () -> int[]::new; s.applyAsInt(1, 2); m.get().apply(1); }
    static void order() { for (int i = 0; i < 1; ((Runnable) () -> a()).run()) { i++; ((Runnable) () -> b()).run(); } }
    static void dead() { if (false) { Runnable never = () -> a(); } try { } finally { ((Runnable) () -> b()).run(); } }
    static void twins() { Runnable x = () -> a(), y = () -> a(); y.run(); }

    static void stored() throws Exception {
        Stored first = () -> a(), second = () -> b();
        var bytes = new ByteArrayOutputStream();
        new ObjectOutputStream(bytes).writeObject(second);
        ((Runnable) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject()).run();
    }

    static void inClass() {
        Runnable outer = () -> new Top(() -> a()) { Runnable r = () -> b(); { r.run(); } };
        outer.run();
    }

    static void messages() {
        Runnable thrower = () -> { String s = null; s.length(); }; try { thrower.run(); } catch (NullPointerException e) {
            System.out.println(e.getMessage() + " " + e.getStackTrace()[0].getLineNumber() + " " + e.getStackTrace()[1]);
        }
    }

    public static void main(String[] args) throws Exception {
        curried(); references(); order(); dead(); twins(); stored(); inClass(); messages();
        Parts.FIELD.run();
        new Parts() { }.made().run();
        Op.ONE.go();
        new Low().up();
    }
}
