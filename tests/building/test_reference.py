from collections import Counter

from traceeval.building.manifest import REFERENCE, read_manifest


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
