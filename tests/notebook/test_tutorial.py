import shutil
from pathlib import Path

import nbclient
import nbformat
import pytest

TUTORIAL = Path(__file__).parents[2] / "examples" / "tutorial.ipynb"


def test_the_tutorial_is_stored_without_outputs():
    notebook = nbformat.read(TUTORIAL, as_version=4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


@pytest.mark.skipif(not shutil.which("node"), reason="The tutorial needs Node.")
def test_the_tutorial_runs_and_shows_what_it_says(tmp_path, monkeypatch):
    # Without the user's own kernels and start-up files, and without leaving anything behind.
    for name in ("JUPYTER_DATA_DIR", "IPYTHONDIR", "TMPDIR"):
        monkeypatch.setenv(name, str(tmp_path))
    notebook = nbclient.execute(nbformat.read(TUTORIAL, as_version=4), cwd=TUTORIAL.parent, timeout=300)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    shown = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    for expected in (
        "main.describe \u2192 main.Square.area",
        "Precision 0.500, recall 0.500",
        "main.total \u2192 main.double",
        "corpus: 8 instances",
        "main.py (driver)",
        "callable:my_model on 8 instances",
        "baseline:names on 8 instances",
    ):
        assert expected in shown
    assert "Scored as no edges" not in shown
    assert not any("\x1b[A" in output.get("text", "") for output in outputs)
