"""A hook of MkDocs. It adds the README, and a page for each file outside docs/ that the manual links to."""

import os
import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, InclusionLevel

DOCS = Path(__file__).parent
ROOT = DOCS.parent
LINK = re.compile(r"(?<=\]\()(?!\w+:)[^)#\s]+(?=[)#])")
PAGE_NAME = re.compile(r"\[([a-z-]+\.md)\](?=\()")


def titled(link: re.Match[str]) -> str:
    """A link that shows a page's file name shows its title on the site."""
    heading = (DOCS / link[1]).read_text().partition("\n")[0]
    return f"[*{heading.removeprefix('# ')}*]"


def page_of(path: Path) -> str:
    """Its place in the site."""
    if path.is_relative_to(DOCS):
        return str(path.relative_to(DOCS))
    return (
        "index.md"
        if path == ROOT / "README.md"
        else f"source/{path.relative_to(ROOT)}".removesuffix(".md") + ".md"
    )


def as_markdown(path: Path) -> str:
    if path.suffix == ".md":
        return path.read_text()
    if path.is_dir():
        body = "\n".join(f"- [{one.name}]({path.name}/{one.name})" for one in sorted(path.glob("[!.]*.*")))
    else:
        body = f"````{path.suffix[1:]}\n{path.read_text()}````"
    return f"# {path.relative_to(ROOT)}\n\n{body}\n"


def on_files(files: Any, config: Any) -> Any:
    waiting = [ROOT / "README.md", *DOCS.glob("*.md")]
    seen = set(waiting)

    def relinked(text: str, source: Path) -> str:
        def place(link: re.Match[str]) -> str:
            target = (source.parent / link[0]).resolve()
            if not target.exists():  # MkDocs reports it, unless it is only code that looks like a link.
                return link[0]
            if target not in seen and not target.is_relative_to(DOCS):
                seen.add(target)
                waiting.append(target)
            return os.path.relpath(page_of(target), os.path.dirname(page_of(source)) or ".")

        return LINK.sub(place, PAGE_NAME.sub(titled, text))

    while waiting:
        path = waiting.pop()
        text = relinked(as_markdown(path), path)
        if page := files.get_file_from_path(page_of(path)):
            page.content_string = text
        else:
            files.append(
                File.generated(config, page_of(path), content=text, inclusion=InclusionLevel.NOT_IN_NAV)
            )
    return files
