"""Runs the manual's blocks that are marked `sh` or `python`, and not those marked `shell` or `py`."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import bigfft

ROOT = Path(__file__).parents[3]
PAGES = "tutorial troubleshooting command memory operations programs pipelines python xarray gradients"
NEEDS = {"xarray": ["xarray", "netCDF4", "zarr"], "gradients": ["jax"]}


@pytest.mark.skipif(not bigfft.files.available or "BIGFFT" not in os.environ, reason="needs the command")
@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in PAGES.split())])
def test_the_examples_run(page, tmp_path, monkeypatch):
    for package in NEEDS.get(Path(page).stem, ()):
        pytest.importorskip(package)
    monkeypatch.setenv("PATH", str(Path(os.environ["BIGFFT"]).parent), prepend=os.pathsep)
    text = (ROOT / page).read_text()
    commands, code = (
        re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL) for language in ("sh", "python")
    )
    assert commands or code
    subprocess.run(["bash", "-ec", "\n".join(commands)], cwd=tmp_path, check=True)
    subprocess.run([sys.executable, "-c", "\n".join(code)], cwd=tmp_path, check=True)
