import subprocess

import pytest

from tests.support import write
from traceeval import InputError
from traceeval.backend.sources import open_source
from traceeval.source.repository import repository_name


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    return subprocess.check_output(["git", "-C", folder, *identity, *arguments], text=True).strip()


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("git") / "my lib"
    write(
        folder, {"lib.py": "one", "tests/t.py": "", ".gitattributes": "tests export-ignore\n*.py eol=crlf\n"}
    )
    (folder / "link").symlink_to(folder.parent)
    git(folder, "init", "-q")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "One")
    git(folder, "tag", "-am", "First", "release/1")
    write(folder, {"lib.py": "two\n"})
    git(folder, "commit", "-qam", "Two")
    return folder


def test_revisions(repository):
    first = git(repository, "rev-parse", "HEAD~")
    for suffix in ("@release/1", f"#{first}", f"@{first[:8]}"):
        with open_source(f"git+file://{repository}{suffix}") as source:
            assert (source.read("lib.py"), source.origin.version) == (b"one", first)
    with open_source(f"file://{repository}") as source:
        assert source.read("lib.py") == b"two\n"
        assert source.paths == (".gitattributes", "lib.py", "tests/t.py")
        assert (source.origin.name, source.origin.upstream) == ("my lib", None)


def test_names_are_never_options_or_shell(repository, tmp_path):
    marker = tmp_path / "ran"
    for spec, words in {
        f"file://{repository}@--upload-pack=touch {marker}": "no git revision",
        f"file://{repository}@missing": "has no revision missing",
        f"file://{tmp_path}/$(touch {marker})": "could not be fetched",
        f"--upload-pack=touch {marker}": "does not exist",
        f"ext::sh -c touch% {marker}": "no kind of source",
        " ": "blank",
    }.items():
        with pytest.raises(InputError, match=words), open_source(spec):
            pass
    assert not marker.exists()


def test_a_clone_knows_its_upstream_but_not_the_password(tmp_path):
    git(tmp_path, "init", "-q")
    git(tmp_path, "remote", "add", "origin", "https://me:secret@example.org/team/lib.git")
    with open_source(tmp_path) as source:
        assert source.origin.upstream == "https://example.org/team/lib.git"


@pytest.mark.parametrize(
    "url",
    [
        "https://github.com/Team/Lib",
        "git+https://token@www.github.com/team/lib.git#main",
        "git@github.com:team/lib.git",
        "scm:git:git@github.com:team/lib.git",
        "scm:git:ssh://git@github.com:22/team/lib/",
        "http://github.com/team/lib/tree/main/packages/x",
    ],
)
def test_one_name_for_a_repository(url):
    assert repository_name(url) == "github.com/team/lib"


def test_repositories_that_differ_only_in_the_query():
    assert repository_name("https://example.org/asf?p=one.git") != repository_name(
        "https://example.org/asf?p=two.git"
    )
    assert repository_name("file:///home/lib") is repository_name("lib") is None


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_a_repository_and_its_checkout_record_their_commit(tmp_path, object_format):
    def run_git(*arguments):
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.org")
        return subprocess.check_output(["git", "-C", tmp_path, *identity, *arguments], text=True).strip()

    write(tmp_path, {"lib.py": ""})
    run_git("init", f"--object-format={object_format}")
    run_git("add", ".")
    run_git("commit", "--message=first")
    for spec in (tmp_path.as_uri(), tmp_path):
        with open_source(spec) as source:
            assert (source.paths, source.origin.version) == (("lib.py",), run_git("rev-parse", "HEAD"))
