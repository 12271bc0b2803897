import shlex

from traceeval.installing import install_command


def arguments(origin, **wanted):
    return shlex.split(install_command(origin, **wanted))[2:]


def test_plain_names_when_the_origin_is_unknown_or_gone(tmp_path):
    gone = {"url": (tmp_path / "gone").as_uri(), "dir_info": {}}
    assert arguments({}, extra="hf") == ["traceeval[hf]"]
    assert arguments(gone, backend="traceeval-js") == ["traceeval", "traceeval-js"]


def test_an_editable_clone_stays_editable(tmp_path):
    clone = tmp_path / "my clôné"
    clone.mkdir()
    origin = {"url": clone.as_uri(), "dir_info": {"editable": True}}
    assert arguments(origin, extra="hf") == ["-e", f"{clone}[hf]"]
    assert arguments(origin, backend="traceeval-js") == ["-e", str(clone), "-e", f"{clone}/src/traceeval_js"]


def test_a_git_install_stays_at_its_commit():
    origin = {"url": "file:///repo", "vcs_info": {"vcs": "git", "commit_id": "abc"}}
    assert arguments(origin, backend="traceeval-js") == [
        "traceeval @ git+file:///repo@abc",
        "traceeval-js @ git+file:///repo@abc#subdirectory=src/traceeval_js",
    ]
