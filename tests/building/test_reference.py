from collections import Counter

from tests.support import command
from traceeval.building.manifest import REFERENCE, REFERENCE_SHORT, read_manifest


def test_the_reference_recipe_is_pinned_large_and_broad():
    manifest = read_manifest(REFERENCE)
    assert all(entry.checksum and entry.hash for entry in manifest.sources)
    libraries, programs = Counter(), Counter()
    for entry in manifest.sources:
        libraries[entry.language] += 1
        programs[entry.language] += entry.instances
    assert libraries.keys() == manifest.runtimes.keys() == {"python", "javascript", "java"}
    assert programs.total() >= 2129
    assert min(programs.values()) >= 300
    assert min(libraries.values()) >= 10
    assert max(entry.instances for entry in manifest.sources) <= programs.total() / 10


def test_the_short_edition_is_cut_from_the_same_downloads():
    whole = {(entry.source, entry.checksum) for entry in read_manifest(REFERENCE).sources}
    short = read_manifest(REFERENCE_SHORT)
    assert {(entry.source, entry.checksum) for entry in short.sources} < whole
    assert all(entry.hash and entry.max_lines <= 80 for entry in short.sources)
    assert short.split["val"] > 0


def test_short_does_not_go_with_a_manifest_of_ones_own(tmp_path):
    result = command("rebuild", tmp_path / "mine.json", "--short", "-o", tmp_path)
    assert (result.exit_code, "not both" in result.output) == (2, True)
