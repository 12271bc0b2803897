import java.util.*;
import java.util.concurrent.*;
import java.util.function.*;

public class Main {
    static class Base { Base(int n) { if (n < 0) throw new IllegalStateException(); } }
    static class Child extends Base { Child(int n) { super(n); } }
    static class Sized extends ArrayList<String> { Sized(int n) { super(n); } }
    static class Fails { int value = Integer.parseInt("x"); }
    static class Heir extends Fails { Heir() { } }
    static class Copy extends HashSet<String> {
        Copy() { super(List.of("a")); }
        @Override public boolean add(String text) { return true; }
    }
    static class Arguments extends Base {
        Arguments(long wide, boolean flag) { super(new Base(flag ? one() : 2).hashCode() & 1); }
    }

    static int one() { return 1; }
    static Object afterChild(Throwable t) { return null; }
    static Object afterSized(Throwable t) { return null; }
    static Object afterHeir(Throwable t) { return null; }
    static void goOn() { }

    // The library swallows each exception and calls on, with no handler of ours in between.
    static void child() { CompletableFuture.completedFuture(-1).<Object>thenApply(Child::new).exceptionally(Main::afterChild); goOn(); }
    static void sized() { CompletableFuture.completedFuture(-1).<Object>thenApply(Sized::new).exceptionally(Main::afterSized); goOn(); }
    static void heir() { CompletableFuture.<Object>supplyAsync(Heir::new, Runnable::run).exceptionally(Main::afterHeir); goOn(); }

    static void captured(int first, int second) {
        class Local {
            Local(int n) { this(); }
            Local() { System.out.println(first + second); }
        }
        IntFunction<Local> make = Local::new;
        make.apply(1);
    }

    enum Unit { A(1), B("b"); Unit(String s) { this(2); } Unit(int n) { } }

    record Pair(int a, int... rest) { Pair() { this(1); } Pair(String s) { this(); } }

    public static void main(String[] args) {
        child();
        sized();
        heir();
        new Copy();
        new Arguments(1, true);
        captured(1, 2);
        Unit.values();
        new Pair("");
    }
}
