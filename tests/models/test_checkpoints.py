import json

from tests.support import write
from traceeval.models.checkpoints import find_checkpoint


def test_an_adapter_gets_the_base_that_it_was_trained_on_after_the_hub_has_moved_on(tmp_path, monkeypatch):
    def download(name, file, revision):
        return write(tmp_path / (revision or "latest"), {file: "{}"}) / file

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    config = {"base_model_name_or_path": "team/model", "revision": "earlier"}
    adapter = write(tmp_path / "adapter", {"adapter_config.json": json.dumps(config)})
    assert find_checkpoint("team/model").revision == "latest"
    assert find_checkpoint(str(adapter)).base.revision == "earlier"
