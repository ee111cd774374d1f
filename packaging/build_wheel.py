"""Builds a wheel that holds its libraries, into dist/. `./dev wheel` installs what this needs, and runs it.

Other arguments go to CMake.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from notices import add_notices

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build-wheel"
# MPI must be the cluster's own, so it cannot come with a wheel.
CMAKE_OPTIONS = [
    *(f"-DBIGFFT_{part}=ON" for part in ("FILES", "TIFF", "BLOSC", "ZSTD", "PROGRAMS")),
    "-DBIGFFT_MPI=OFF",
]


def run_module(*words: object) -> None:
    subprocess.run([sys.executable, "-m", *map(str, words)], check=True)


def only(folder: Path, pattern: str = "*") -> Path:
    (path,) = folder.glob(pattern)
    return path


def unpacked(wheel: Path) -> Path:
    run_module("wheel", "unpack", wheel, "--dest", wheel.parent / "unpacked")
    return only(wheel.parent / "unpacked")


def packed(tree: Path, folder: Path) -> Path:
    folder.mkdir()
    run_module("wheel", "pack", tree, "--dest-dir", folder)
    return only(folder)


def built(python: str, cmake_options: list[str], folder: Path) -> Path:
    """All Pythons share one build folder, so a second one compiles only the native module."""
    settings = [f"build-dir={BUILD}", "wheel.py-api=cp312", "cmake.args=" + ";".join(cmake_options)]
    options = [f"--config-settings={setting}" for setting in settings]
    run_module("pip", "--python", python, "wheel", "--no-deps", "--wheel-dir", folder, *options, ROOT)
    return only(folder)


def newer_python() -> str | None:
    names = [f"python3.{minor}" for minor in range(12, 16)]
    versions = Path.home() / ".pyenv" / "versions"
    names += [str(path) for name in names for path in versions.glob(f"*/bin/{name}")]
    for name in names:
        if shutil.which(name) and subprocess.run([name, "-c", ""], capture_output=True).returncode == 0:
            return name
    return None


def with_stable_module(wheel: Path, stable: Path, folder: Path) -> Path:
    """Python 3.11 prefers the module that is named after it, and later ones see only the other."""
    tree = unpacked(wheel)
    shutil.copy(only(unpacked(stable), "bigfft/*.abi3.so"), tree / "bigfft")
    run_module("wheel", "tags", "--remove", "--abi-tag", "abi3", packed(tree, folder))
    return only(folder)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev wheel", description=__doc__, allow_abbrev=False)
    parser.add_argument("--newer-python", help="3.12 or later (default: one on the PATH, or of pyenv)")
    options, given = parser.parse_known_args()
    cmake_options = CMAKE_OPTIONS + given
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        wheel = built(sys.executable, cmake_options, work / "built")
        # nanobind can use the stable ABI only from Python 3.12 on.
        if "-abi3-" not in wheel.name:
            if python := options.newer_python or newer_python():
                wheel = with_stable_module(
                    wheel, built(python, cmake_options, work / "stable"), work / "both"
                )
            else:
                print("This wheel is for Python 3.11 alone. For later ones too, give --newer-python.")
        run_module("auditwheel", "repair", "--wheel-dir", work / "repaired", wheel)
        tree = unpacked(only(work / "repaired"))
        # auditwheel drops this path, which is where an installed toolkit has cuFFT and NVRTC.
        libraries = tree.glob("bigfft/libbigfft*.so.*")
        subprocess.run(
            ["patchelf", "--force-rpath", "--add-rpath", "/usr/local/cuda/lib64", *libraries], check=True
        )
        add_notices(tree, BUILD)
        (ROOT / "dist").mkdir(exist_ok=True)
        for old in (ROOT / "dist").glob("bigfft-*.whl"):
            old.unlink()
        print(shutil.copy(packed(tree, work / "finished"), ROOT / "dist"))


if __name__ == "__main__":
    main()
