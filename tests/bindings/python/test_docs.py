import re
import subprocess
import sys
from pathlib import Path

import pytest

import bigfft


@pytest.mark.skipif(not bigfft.files.available, reason="built without file support")
def test_the_manuals_examples_run(tmp_path):
    page = (Path(__file__).parents[3] / "docs/python.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    checks = "np.testing.assert_allclose(again, volume, atol=1e-5)"
    subprocess.run([sys.executable, "-c", "\n".join([*examples, checks])], cwd=tmp_path, check=True)
    assert (tmp_path / "volume.fft.h5").exists()
