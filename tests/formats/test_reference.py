import os
import runpy
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def test_the_reference_page_is_what_the_descriptions_give():
    page = runpy.run_path(str(DOCS / "reference.py"))["page"](os.environ["BIGFFT"])
    assert "--screening" in page
    assert page == (DOCS / "reference.md").read_text(), "run ./dev reference"
