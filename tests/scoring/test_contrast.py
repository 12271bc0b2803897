from traceeval.scoring.contrast import contested_edges, family_contrast

LIBRARY = {"f", "g", "h"}
GRAPHS = [
    {("test", "f"), ("f", "g"), ("g", "h")},
    {("test", "f"), ("f", "h"), ("f", "callback")},
    {("test", "f")},
    {("test", "h")},
]


def test_an_edge_is_contested_only_against_members_in_which_its_caller_ran():
    assert contested_edges(GRAPHS, LIBRARY) == {("f", "g"): ({0}, {1, 2}), ("f", "h"): ({1}, {0, 2})}


def test_a_lone_member_contests_nothing():
    assert contested_edges(GRAPHS[:1], LIBRARY) == {}


def test_contrast_is_the_share_of_yes_members_less_the_share_of_no_members():
    contested = contested_edges(GRAPHS, LIBRARY)
    answers = [{("f", "g"), ("f", "h")}, {("f", "g")}, set(), {("f", "g")}]
    assert family_contrast(contested, answers) == ((1 - 1 / 2) + (0 - 1 / 2)) / 2
    assert family_contrast(contested, [{("f", "g")}, set(), set(), set()]) == 1 / 2
    assert family_contrast(contested, GRAPHS) == 1
    assert family_contrast(contested, [{("f", "h")}, {("f", "g")}, {("f", "g"), ("f", "h")}, set()]) == -1
