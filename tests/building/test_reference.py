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
    assert programs.total() >= 10_583
    assert libraries.total() >= 100
    assert sum(entry.instances for entry in manifest.sources if entry.in_place) >= 2000
    assert min(programs.values()) >= 1500
    assert min(libraries.values()) >= 25
    assert max(entry.instances for entry in manifest.sources) <= 0.03 * programs.total()


def test_the_test_split_has_many_small_sources_in_families():
    tested = [entry for entry in read_manifest(REFERENCE).sources if entry.split == "test"]
    sources = Counter(entry.language for entry in tested)
    assert len(sources) == 3
    assert min(sources.values()) >= 12
    assert all(entry.families_only and entry.instances <= 40 for entry in tested)
    assert {entry.language for entry in tested if entry.in_place} == sources.keys()
    assert all(entry.suites if entry.in_place else entry.renamed and entry.ladders for entry in tested)


def test_the_short_edition_is_cut_from_the_same_downloads():
    whole = {(entry.source, entry.checksum) for entry in read_manifest(REFERENCE).sources}
    short = read_manifest(REFERENCE_SHORT)
    assert {(entry.source, entry.checksum) for entry in short.sources} < whole
    assert all(entry.hash and entry.max_lines <= 80 for entry in short.sources)
    assert short.split["val"] > 0


def test_short_does_not_go_with_a_manifest_of_ones_own(tmp_path):
    result = command("rebuild", tmp_path / "mine.json", "--short", "-o", tmp_path)
    assert (result.exit_code, "not both" in result.output) == (2, True)
