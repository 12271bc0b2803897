"""The library that a model's driver gets, and the parts that its files are read as."""

import os
import subprocess
import sys
from pathlib import Path

import javalang

from tests.java.converting.support import MAIN, source_of, text_of
from traceeval.backend import HarnessOptions, Origin, Program, Source
from traceeval.source.folder import list_source
from traceeval_java.analysis.indexer import JavaIndexer
from traceeval_java.library.declarations import Member
from traceeval_java.library.layout import read_layout
from traceeval_java.library.slicer import JavaSlicer

REPOSITORY = Path(__file__).parents[3]
LIBRARY = {
    MAIN + "Shapes.java": """
        package lib;

        import static lib.util.Texts.quote;
        import static lib.util.Texts.*;

        import java.io.*;
        import java.util.Iterator;
        import java.util.List;
        import java.util.TreeMap;

        /** Not kept. */
        public class Shapes {
            public interface Shape { int area(); int sides(); }
            public static class Plain { public int area() { return 4; } }
            public static class Square extends Plain implements Shape {
                @Override public int sides() { return 4; }
                public int unusedInSquare() { return 0; }
                @Override public String toString() { return quote("square"); }
            }
            public static abstract class Sized {
                final int size;
                Sized(int size) { this.size = size; }
                public static int zero() { return 0; }
            }
            public static class Named extends Sized {
                Named() { super(1); }
                public static int one() { return 1; }
            }
            public static class Count implements Iterable<Integer> {
                public Iterator<Integer> iterator() { return List.of(1, 2).iterator(); }
                public void unusedInCount() { }
            }
            public static class Saved implements Serializable {
                transient int mark;
                private Object readResolve() { mark = 7; return this; }
            }
            public static class Made { final int value; private Made() { value = 5; } }
            public interface Step { int apply(int value); }
            public enum Op {
                /** Not kept. */ ADD { @Override int run() { return 1; } }, NONE;
                int run() { return 0; }
            }
            public sealed interface Tree { }
            record Leaf(int value) implements Tree { Leaf { value++; } }

            public static final int LIMIT;
            static { LIMIT = 3; }

            public static int pick(int number) { /* kept */ return 1; }
            public static int pick(long widened) { return 2; }
            public static int pick(Integer boxed) { return 3; }
            public static int pick(Object anything) { return 4; }
            public static int pick(CharSequence text) { return 5; }
            public static int pick(int... several) { return 6; }
            public static List<Square> squares() { return List.of(new Square()); }
            public static int twice(Step step) { return step.apply(step.apply(WIDTH)); }
            public static Object unusedMap() { return new TreeMap<String, String>(); }
        }
    """,
    MAIN + "util/Texts.java": """
        package lib.util;
        public class Texts {
            public static final int WIDTH = 2;
            public static String quote(String text) { return "<" + text + ">"; }
        }
    """,
}
# Conditions that hold in the whole library.
CHECKS = [
    "Shapes.pick(1) == 1",
    "Shapes.pick('c' + 1L) == 2 && Shapes.pick(Integer.valueOf(1)) == 3",
    'Shapes.pick("a") == 5 && Shapes.pick() == 6',
    "Shapes.pick(java.util.List.of(1L).get(0)) == 4",
    "((Shapes.Shape) new Shapes.Square()).area() == 4",
    'Shapes.squares().get(0).sides() == 4 && ("" + Shapes.squares()).equals("[<square>]")',
    "Shapes.Named.one() + Shapes.Named.zero() + Shapes.LIMIT == 4",
    "new Shapes.Count() instanceof Iterable",
    'Shapes.Op.valueOf("ADD").run() == 1 && Shapes.Op.values().length == 2',
    "Shapes.twice(value -> value * 3) == 18",
    "new Shapes.Leaf(1).value() == 2 && Shapes.Tree.class.isSealed()",
    "java.lang.reflect.Modifier.isPrivate(Shapes.Made.class.getDeclaredConstructor().getModifiers())",
    'Shapes.class.getMethod("unusedMap").invoke(null) != null',
    "new Shapes.Plain() { @Override public int area() { return 9; } } != null",
    """new Object() { int mark() throws Exception {
        var bytes = new java.io.ByteArrayOutputStream();
        new java.io.ObjectOutputStream(bytes).writeObject(new Shapes.Saved());
        var input = new java.io.ObjectInputStream(new java.io.ByteArrayInputStream(bytes.toByteArray()));
        return ((Shapes.Saved) input.readObject()).mark;
    } }.mark() == 7""",
]


def driver(condition):
    body = f"if (!({condition})) throw new AssertionError();"
    main = f"public static void main(String[] args) throws Exception {{ {body} }}"
    return {"Main.java": f"package lib;\npublic class Main {{ {main} }}\n".encode()}


def read(folder, files=LIBRARY, max_lines=800):
    return JavaSlicer().read(source_of(folder, files), HarnessOptions(max_lines=max_lines))


def test_every_driver_gets_the_whole_library(tmp_path):
    library = read(tmp_path)
    whole = library.slice(driver("Shapes.pick(1) == 1"))
    assert whole.is_whole
    assert whole == library.around(library.targets()[0])
    assert "unusedMap" in text_of(whole.files)


def test_what_is_kept_is_verbatim_however_the_file_was_saved(tmp_path):
    member = 'static  String f( ) {\r\n\t\t// déjà\r\n\t\treturn "é" ;\r\n\t}'
    text = f"package lib;\r\nclass A {{\r\n\t{member}\r\n}}\r\n"
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "latin-1"):
        library = read(tmp_path / encoding, {"mes sources é/A.java": text.encode(encoding)})
        kept = library.slice(driver("A.f() != null")).files
        assert kept == {"lib/A.java": text.encode()}


def test_targets_have_the_names_that_their_slices_give_them(tmp_path):
    library = read(tmp_path, max_lines=1)
    names = [target.node for target in library.targets()]
    assert "lib.Shapes:pick(java.lang.CharSequence)" in names
    assert "lib.Shapes.Saved:readResolve()" not in names
    for target in library.targets():
        index = JavaIndexer().index(Program(library.around(target).files))
        assert target.node in {node.name for node in index.nodes}


def test_an_instance_method_is_shown_with_a_way_to_get_an_instance_beside_stand_ins(tmp_path):
    members = "private A() { } static A create() { return new A(); } void run() { org.x.Tool.g(); }"
    library = read(tmp_path, {"A.java": f"class A {{ {members} }}"})
    (target,) = (target for target in library.targets() if target.node == "A:run()")
    assert "create()" in text_of(library.around(target).files)


def test_stand_ins_meet_missing_imports(tmp_path):
    files = {
        MAIN + "A.java": "package lib; import org.x.Tool; class A { static int f() { return Tool.g(); } }"
    }
    library = read(tmp_path, files)
    assert library.around(library.targets()[0]).missing_imports == ("org.x.Tool",)
    stand_in = {
        "org/x/Tool.java": b"package org.x; public class Tool { public static int g() { return 1; } }"
    }
    sliced = library.slice(driver("A.f() == 1") | stand_in)
    assert (list(sliced.files), sliced.missing_imports) == (["lib/A.java"], ())


def test_programs_do_not_depend_on_the_hash_seed():
    script = """if True:
        import hashlib, pathlib, sys
        from traceeval.backend import HarnessOptions, Origin, Source
        from traceeval.source.folder import list_source
        from traceeval_java.converting.generator import JUnitGenerator
        root = pathlib.Path(sys.argv[1])
        source = Source(root, list_source(root), Origin("folder", "ledger"))
        for made in JUnitGenerator().generate(source, HarnessOptions(max_lines=260)):
            print(made.test, hasattr(made, "program") and made.program.files)
    """
    command = [sys.executable, "-c", script, REPOSITORY / "examples/libraries/java"]
    first, second = (
        subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12"
    )
    assert first == second
    assert b"class Money" in first


def _ours(declared):
    for part in declared.contents:
        if not isinstance(part, Member):
            yield "type", part.name, sorted(_ours(part))
        elif part.is_field:
            yield from (("field", name, 0) for name in part.declarators)
        elif part.is_constant:
            yield "constant", part.name, 0
        elif not part.is_initializer:
            yield "callable", part.name, len(part.parameters)


def _theirs(declared):
    tree = javalang.tree
    body = declared.body
    for part in [*body.constants, *body.declarations] if isinstance(body, tree.EnumBody) else body:
        if isinstance(part, tree.TypeDeclaration):
            yield "type", part.name, sorted(_theirs(part))
        elif isinstance(part, tree.FieldDeclaration):
            yield from (("field", declarator.name, 0) for declarator in part.declarators)
        elif isinstance(part, tree.EnumConstantDeclaration):
            yield "constant", part.name, 0
        elif isinstance(part, tree.ConstructorDeclaration):
            yield "callable", "<init>", len(part.parameters)
        elif isinstance(part, tree.MethodDeclaration | tree.AnnotationMethod):
            yield "callable", part.name, len(getattr(part, "parameters", ()))


def test_members_agree_with_javalang():
    compared = 0
    for root in (REPOSITORY / "tests/conformance/java", REPOSITORY / "examples/libraries/java"):
        layout = read_layout(Source(root, list_source(root), Origin("folder", "any")), None)
        for file in layout.library + layout.tests:
            try:
                unit = javalang.parse.parse(file.source.decode())
            except (javalang.parser.JavaSyntaxError, javalang.tokenizer.LexerError):
                continue
            ours = {declared.name: sorted(_ours(declared)) for declared in file.types}
            assert ours == {declared.name: sorted(_theirs(declared)) for declared in unit.types}, file.path
            compared += 1
    assert compared >= 30
