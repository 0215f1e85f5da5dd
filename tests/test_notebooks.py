"""Each notebook is stored with its outputs, and runs: ``pytest -m notebook``."""

from pathlib import Path

import nbclient
import nbformat
import pytest

NOTEBOOKS = sorted((Path(__file__).parents[1] / "derivations").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def assert_clean_with_a_figure(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert not [o for o in outputs if o.output_type == "error" or o.get("name") == "stderr"]


@each_notebook
def test_it_is_stored_with_its_outputs(path):
    assert_clean_with_a_figure(nbformat.read(path, as_version=4))


@pytest.mark.notebook
@each_notebook
def test_it_runs(path, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    notebook = nbformat.read(path, as_version=4)
    assert_clean_with_a_figure(nbclient.execute(notebook, cwd=tmp_path, timeout=600))
