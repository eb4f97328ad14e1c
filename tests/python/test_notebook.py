"""Runs docs/tour.ipynb as Jupyter would."""

import re

import nbformat
from conftest import ROOT
from nbclient import NotebookClient
from traitlets.config import Config


def test_the_tour_runs_and_draws(tmp_path, monkeypatch):
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR", "MPLCONFIGDIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    notebook = nbformat.read(ROOT / "docs" / "tour.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    without_network = Config(KernelManager={"transport": "ipc", "ip": str(tmp_path / "k")})
    NotebookClient(notebook, config=without_network, timeout=400).execute(cwd=tmp_path)

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    text = "".join(output.get("text", "") for output in outputs)
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2
    assert "Warning" not in text
    # The area of the Mandelbrot set is 1.507.
    assert "Its area is about 1.5\n" in text
    assert "Least like any template: Out of memory" in text
    near, far = map(int, re.findall(r"is excited after (\d+) ms", text))
    assert 0 < near < far
