import pytest

from traceeval.index import CallSite, Class, Node, ProgramIndex
from traceeval.reporting.kinds import Classifier


def function(name):
    return Node(name, "function", "m.py", (), name.rpartition(".")[2])


def method(owner, name):
    return Node(f"{owner}.{name}", "method", "m.py", (), name, owner)


INDEX = ProgramIndex(
    nodes=(
        Node("m", "top_level", "m.py", ()),
        Node("script", "top_level", "script.py", ()),
        *map(function, ("m.run", "m.rare", "m.deeper", "m.key", "m.plain", "m.dead")),
        Node("m.Base.__init__", "constructor", "m.py", (), "Base", "m.Base"),
        *(method(owner, "area") for owner in ("m.Base", "m.Square", "m.Circle")),
        method("m.Base", "__len__"),
    ),
    call_sites=(
        CallSite("m", "run", 1),
        CallSite("script", "rare", 1, conditional=True),
        CallSite("m.run", "rare", 2, conditional=True),
        CallSite("m.run", "area", 3, conditional=True),
        CallSite("m.run", "Square", 4),
        CallSite("m.run", "plain", 5),
        CallSite("m.rare", "deeper", 6),
        CallSite("m.dead", "deeper", 7),
    ),
    classes=(Class("m.Base"), Class("m.Square", ("m.Base",)), Class("m.Circle", ("m.Base",))),
)
CALLEES = ("m.Square.area", "m.Base.__init__", "m.Base.__len__", "m.key", "m.plain")
GOLD = {("m", "m.run"), *(("m.run", callee) for callee in CALLEES)}


def edges(text):
    return {tuple(edge.split(">")) for edge in text.split()}


@pytest.mark.parametrize(
    ("missed", "invented", "kind"),
    [
        ("", "m.run>m.rare", "branch_not_taken"),
        ("", "m.run>m.rare m.rare>m.deeper", "branch_not_taken"),
        ("m.run>m.Square.area", "m.run>m.Base.area", "declared_target"),
        ("", "m.run>m.Base.area", "declared_target"),
        ("m.run>m.Base.__init__", "m.run>Square", "class_as_callee"),
        ("", "m.run>m.ghost m.ghost>m.plain", "unknown_name"),
        ("m.run>m.key", "m>m.key", "wrong_caller"),
        ("m.run>m.key m.run>m.Base.__len__", "", "implicit_call"),
        ("m.run>m.plain m.run>m.Base.__init__", "", "written_call"),
        ("", "m.dead>m.deeper", "idle_caller"),
        ("", "script>m.rare", "branch_not_taken"),
        ("", "m>m.plain", "skipped_level"),
        ("", "m>m.dead m.plain>m.rare", "other"),
        ("", "m.plain>m.Base.__len__", "implicit_not_made"),
        # The branch was taken: it called another override.
        ("", "m.run>m.Circle.area", "wrong_target"),
        ("m.run>m.Square.area", "m.run>m.Circle.area", "wrong_target"),
    ],
)
def test_each_rule(missed, invented, kind):
    kinds = Classifier(GOLD, (), INDEX).classify(edges(missed), edges(invented))
    assert kinds == dict.fromkeys(edges(missed) | edges(invented), kind)


def test_an_interface_method_is_a_declared_target_though_it_is_no_node():
    index = ProgramIndex(
        (Node("p.Sq:area(int)", "method", "", (), "area", "p.Sq"),),
        classes=(Class("p.Shape"), Class("p.Sq", ("p.Shape",))),
    )
    real, declared = ("p.Main:main()", "p.Sq:area(int)"), ("p.Main:main()", "Shape:area(int)")
    kinds = Classifier({real}, real, index).classify({real}, {declared})
    assert kinds == {real: "declared_target", declared: "declared_target"}


def test_without_an_index_nothing_is_called_implicit():
    kinds = Classifier(GOLD, set().union(*GOLD), None).classify(edges("m.run>m.key"), edges("m.run>Square"))
    assert kinds == {("m.run", "m.key"): "other", ("m.run", "Square"): "class_as_callee"}
