"""Collects the licences of all that a wheel holds besides bigfft, from the build's packages."""

import importlib.metadata
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

PREFACE = """\
bigfft's own source is under the BSD 3-clause licence, in LICENSE.

This wheel also holds FFTW, which is under the GNU General Public License, version 2 or later. That
licence's terms apply to whoever passes the wheel on. They include offering the source of bigfft and of
the libraries below. For a Debian or Ubuntu package, `apt-get source NAME=VERSION` fetches it.

The wheel holds the following software. Each one's notice comes after this list, and then the full text
of each licence that the notices refer to.
"""
# These leave no library in the wheel, as their code is compiled into bigfft's.
HEADERS = ["nlohmann/json.hpp", "hwy/highway.h", "boost/version.hpp", "fmt/format.h"]
# Where NVIDIA's installers and wheels put the licence, from the toolkit's root.
CUDA_LICENCES = ["EULA.txt", "**/nvidia_cuda_runtime*/**/License.txt"]
COMMON_LICENCES = Path("/usr/share/common-licenses")

Notice = tuple[str, str]


def dpkg_query(*words: str) -> str:
    return subprocess.run(["dpkg-query", *words], check=True, stdout=subprocess.PIPE, text=True).stdout


def package_notices(tree: Path) -> Iterator[Notice]:
    """A library that is from no package stops the build, since its licence is unknown."""
    # auditwheel adds a hash to each name.
    libraries = [re.sub(r"-[0-9a-f]{8}\.", ".", path.name) for path in (tree / "bigfft.libs").iterdir()]
    headers = [path for name in HEADERS if (path := Path("/usr/include", name)).exists()]
    owners = dpkg_query("--search", *(f"*/{name}" for name in libraries), *map(str, headers))
    notices = set()
    for package in {line.split(": ")[0] for line in owners.splitlines()}:
        source = dpkg_query("--show", "--showformat=${source:Package}=${source:Version}", package)
        notices.add((source, Path("/usr/share/doc", package.partition(":")[0], "copyright").read_text()))
    yield from sorted(notices)


def nanobind_notices() -> Iterator[Notice]:
    files = {file.name: file for file in importlib.metadata.files("nanobind") or []}
    yield "nanobind", files["LICENSE"].read_text()
    yield "robin-map, a part of nanobind", files["robin_map.h"].read_text().partition("*/")[0]


def cuda_notices(build: Path) -> Iterator[Notice]:
    cache = dict(re.findall(r"^(\w+):\w+=(.*)$", (build / "CMakeCache.txt").read_text(), re.MULTILINE))
    if cache["BIGFFT_CUDA"].upper() in ("OFF", "FALSE", "NO", "0"):
        return
    toolkit = Path(cache["CMAKE_CUDA_COMPILER"]).resolve().parent.parent
    found = [path for pattern in CUDA_LICENCES for path in toolkit.glob(pattern)]
    if not found:
        raise SystemExit(f"The wheel needs the licence of the CUDA runtime: put EULA.txt in {toolkit}.")
    yield "NVIDIA's CUDA runtime, linked statically", found[0].read_text(errors="replace")


def add_notices(tree: Path, build: Path) -> None:
    notices = [*package_notices(tree), *nanobind_notices(), *cuda_notices(build)]
    contents = "".join(f"\n  {title}" for title, _ in notices)
    everything = "".join(text for _, text in notices)
    notices += [
        (str(path), path.read_text()) for path in sorted(COMMON_LICENCES.iterdir()) if str(path) in everything
    ]
    sections = "".join(f"\n\n{'=' * 100}\n{title}\n{'=' * 100}\n\n{text}" for title, text in notices)
    (folder,) = tree.glob("*.dist-info")
    (folder / "licenses" / "NOTICES").write_text(PREFACE + contents + sections)
    metadata = folder / "METADATA"
    line = "License-File: LICENSE\n"
    metadata.write_text(metadata.read_text().replace(line, f"{line}License-File: NOTICES\n", 1))
