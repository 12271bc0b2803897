package app;

import static java.util.Map.Entry;

import app.util.*;
import java.io.*;
import java.lang.annotation.*;
import java.util.*;

public class Main {
    @Target(ElementType.TYPE_USE) @interface Mark { }
    class Inner { void run() { } }
    Main(Object any) { }

    static <T extends Comparable<T> & Serializable, U extends T> void bounds(T t, U[] u, List<T>... more) { }
    static void imported(Entry<?, ?> e, Reader r, Date d, java.util.Date j, Thread.State s, Record own) { }
    void annotated(@Mark Main this, java.lang.@Mark String s, int @Mark [] a) { }
    static class Table<K> extends AbstractMap<K, K> {
        @Override public Set<Entry<K, K>> entrySet() { return Set.of(); }
        <K extends Number> void inherited(SimpleEntry<K, K> entry, K key) { }
    }

    static void first() { class Local { void run() { ((Runnable) () -> { }).run(); } } new Local().run(); }
    static void second() { class Local { void run() { ((Runnable) () -> { }).run(); } } new Local().run(); }
    static void locals() {
        record Point(int x) { Point { } static void take(Point p) { } }
        interface Shape { static void of(Point p, Shape s) { } }
        Point.take(new Point(1));
        Shape.of(null, null);
    }

    public static void main(String... args) {
        bounds("", new String[0]);
        imported(null, null, null, null, null, null);
        new Table<String>().inherited(null, 1);
        first();
        second();
        locals();
        Main outer = new Main(new Object() { @Override public String toString() { return ""; } }.toString()) { class Part { } void take(Part p) { } { take(null); } };
        outer.annotated("", null);
        new Main(null) { }.new Inner() { @Override void run() { } }.run();
        new ArrayList<>(List.of(1)) { @Override public int size() { return 0; } }.size();
    }
}

class Date { }
class Record { }
