#!/bin/bash
# Builds the last commit as users who start from a git URL do. Usage: from_git.sh cmake|pip|wheel
set -euo pipefail
source=$(realpath "$(dirname "$0")/../..")
commit=$(git -C "$source" rev-parse HEAD)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# In a fresh environment, and against NumPy.
check_package() {
  python3 -m venv venv
  venv/bin/pip install --quiet "$1" scipy h5py pytest
  cp -r "$source/tests/bindings/python" tests
  venv/bin/python -m pytest -q tests/test_transforms.py tests/test_files.py
  test -e venv/lib/python*/site-packages/bigfft/py.typed
}

case $1 in
  cmake)
    cp -r "$source/tests/install/cpp" .
    cmake -S cpp -B build -DBIGFFT_URL="file://$source" -DBIGFFT_COMMIT="$commit"
    cmake --build build --target user
    build/user
    ;;
  pip) check_package "git+file://$source@$commit" ;;
  wheel)
    git clone --quiet "$source" checkout
    python3 -m venv builder
    builder/bin/pip wheel --no-deps ./checkout
    rm -rf checkout builder
    check_package ./bigfft-*.whl
    ;;
esac
echo "$1: works."
