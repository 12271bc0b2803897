"""What `train` decides before it needs torch."""

import pytest

from tests.support import command, snapshot, write
from traceeval import InputError
from traceeval.training.folder import OutputFolder, write_record

PLAN = {"seed": 0, "settings": {"epochs": 1}}
OTHER_PLAN = {"seed": 0, "settings": {"epochs": 2}}


@pytest.fixture
def folder(tmp_path):
    folder = OutputFolder(tmp_path / "model")
    with folder.claimed(leading=True):
        yield folder


def prepare(folder, plan, examples):
    return folder.prepared(plan, lambda: {"repositories": ["a"], "examples": examples})


def test_examples_are_prepared_once_and_settings_may_change_until_a_checkpoint(folder):
    assert prepare(folder, PLAN, 1)["examples"] == prepare(folder, PLAN, 2)["examples"] == 1
    record = prepare(folder, OTHER_PLAN, 3)
    assert record["examples"] == 3
    write_record(write(folder.checkpoints / "checkpoint-1", {"weights": ""}), record)
    with pytest.raises(InputError, match="begun with another epochs"):
        prepare(folder, PLAN, 4)


def test_a_checkpoint_that_was_cut_short_is_passed_over(folder):
    record = prepare(folder, PLAN, 1)
    for step in (9, 10, 11):
        checkpoint = write(folder.checkpoints / f"checkpoint-{step}", {"trainer_state.json": "{"})
        if step < 11:
            write_record(checkpoint, record)
    assert folder.latest_checkpoint.name == "checkpoint-10"
    prepare(folder, PLAN, 1)
    assert not checkpoint.exists()


def test_a_model_is_finished_only_once_its_configuration_is_in(folder):
    record = prepare(folder, PLAN, 1)
    write_record(folder.path, record)
    assert folder.finished(PLAN) is None
    write_record(write(folder.staged, {"config.json": "{}"}), record)
    folder.publish()
    assert folder.finished(PLAN) == record
    with pytest.raises(InputError, match="trained with another epochs"):
        folder.finished(OTHER_PLAN)


def test_two_commands_cannot_share_a_folder(folder):
    with pytest.raises(InputError, match="Another command"), OutputFolder(folder.path).claimed(leading=True):
        pass


def test_a_folder_with_other_files_is_left_alone(tmp_path):
    before = snapshot(write(tmp_path, {"README.md": "Mine.", "checkpoints/checkpoint-1/weights": ""}))
    with pytest.raises(InputError, match="new folder"), OutputFolder(tmp_path).claimed(leading=True):
        pass
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ((), "add traceeval[train] with `"),
        (("--model", "openai:gpt"), "traceeval export"),
        (("--epochs", "nan"), "above 0"),
        (("--batch-size", 0), "1 or more"),
        (("--seed", -1), "from 0 to"),
        (("--split", "all"), "by name"),
        (("--split", "val", "--validate", 1), "not trained on"),
    ],
)
def test_train_refuses_before_it_writes(corpus, tmp_path, monkeypatch, flags, cause):
    monkeypatch.setattr("traceeval.training.libraries.find_spec", lambda name: None)
    result = command("train", corpus, "--model", "hf:name", "-o", tmp_path / "out", *flags)
    assert (result.exit_code, (tmp_path / "out").exists()) == (2, False)
    assert cause in result.stderr
