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
  venv/bin/bigfft generate --out volume.h5 --dims 64^3
  venv/bin/bigfft --in volume.h5 --verify
}

# Only the C and C++ runtimes and zlib may be the system's.
check_self_contained() {
  local site=(venv/lib/python*/site-packages)
  if ldd "${site[0]}"/bigfft/{bigfft,*.so*} | grep '=>' | grep -vF "$work" | grep -vE 'lib(c|m|mvec|dl|rt|z|resolv|pthread|gcc_s|stdc\+\+)\.so'; then
    exit 1
  fi
  if command -v nvcc; then
    [[ $(readelf -d "${site[0]}"/bigfft/libbigfft.so.*) == *'ORIGIN/../nvidia/cu'* ]]
    grep -q "NVIDIA's CUDA runtime" "${site[0]}"/bigfft-*.dist-info/licenses/NOTICES
  fi
  grep -q 'GNU GENERAL PUBLIC LICENSE' "${site[0]}"/bigfft-*.dist-info/licenses/NOTICES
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
    checkout/dev wheel
    mv checkout/dist/*.whl .
    rm -rf checkout
    check_package ./bigfft-*.whl
    check_self_contained
    ;;
esac
echo "$1: works."
