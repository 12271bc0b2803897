import io
import os
import stat
import tarfile
import zipfile

import pytest

from tests.support import snapshot, write
from traceeval import InputError
from traceeval.source import limits
from traceeval.source.archive import unpack
from traceeval.source.folder import list_source, read_program


def make_tar(path, files, links=()):
    with tarfile.open(path, "w:gz") as tar:
        for name, target, kind in links:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, target
            tar.addfile(member)
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return path


def make_zip(path, files, links=()):
    with zipfile.ZipFile(path, "w") as bundle:
        for name, target, _ in links:
            member = zipfile.ZipInfo(name)
            member.external_attr = (stat.S_IFLNK | 0o777) << 16
            bundle.writestr(member, target)
        for name, content in files.items():
            bundle.writestr(name, content)
    return path


either = pytest.mark.parametrize("make", [make_tar, make_zip])


@either
def test_links_are_never_followed(tmp_path, make):
    outside = write(tmp_path / "outside", {"secret": "text"})
    links = [("top/door", str(outside), tarfile.SYMTYPE), ("top/hard", f"{outside}/secret", tarfile.LNKTYPE)]
    archive = make(tmp_path / "a", {"./top/a.py": b"1", "top/door/planted": b"2"}, links)
    unpack(archive, tmp_path / "out", name="lib", strip_top=True)
    assert snapshot(tmp_path / "out") == {"a.py": b"1", "door": False, "door/planted": b"2"}
    assert os.listdir(outside) == ["secret"]


@either
@pytest.mark.parametrize("name", ["../planted", "top/../../planted", "..\\planted", "{}/planted"])
def test_members_outside_are_refused(tmp_path, make, name):
    with pytest.raises(InputError, match="outside its own folder"):
        unpack(make(tmp_path / "a", {name.format(tmp_path): b""}), tmp_path / "out", name="lib")
    assert not (tmp_path / "planted").exists()


@either
@pytest.mark.parametrize(
    ("limit", "value", "words"),
    [
        ("MAX_ARCHIVE_BYTES", 10, "archive size limit"),
        ("MAX_FILES", 1, "file count limit of 1"),
        ("MAX_FILE_BYTES", 99, "file size limit"),
        ("MAX_TOTAL_BYTES", 150, "unpacked size limit"),
        ("MAX_DEPTH", 2, "nesting limit of 2"),
    ],
)
def test_each_limit_is_named(tmp_path, monkeypatch, make, limit, value, words):
    archive = make(tmp_path / "a", {"a": bytes(100), "b/c/d": bytes(100)})
    unpack(archive, tmp_path / "fine", name="lib")
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=words):
        unpack(archive, tmp_path / "out", name="lib")


@either
def test_an_archive_cut_short(tmp_path, make):
    archive = make(tmp_path / "a", {"a": bytes(range(256)) * 99})
    archive.write_bytes(archive.read_bytes()[:200])
    with pytest.raises(InputError, match="not a whole tar or zip"):
        unpack(archive, tmp_path / "out", name="lib")


def test_a_folder_is_read_without_leaving_it(tmp_path):
    outside = write(tmp_path / "outside", {"secret.py": ""})
    clutter = [".venv/pyvenv.cfg", ".venv/x.py", ".DS_Store", "__MACOSX/._a.py", "__pycache__/a.pyc"]
    folder = write(
        tmp_path / "lib", dict.fromkeys(["a.py", "callgraph.json", "node_modules/x.js", *clutter], "")
    )
    links = {
        "out.py": outside / "secret.py",
        "dir": outside,
        "in.py": "a.py",
        "gold": "callgraph.json",
        "loop": "loop",
    }
    for name, target in links.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe.py")
    assert list_source(folder) == ("a.py", "callgraph.json", "in.py")
    assert list(read_program(folder).files) == ["a.py", "in.py", "node_modules/x.js"]
