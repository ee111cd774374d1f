#!/bin/bash
# Installs a build, moves the tree, and uses it from outside the checkout as each kind of user would.
# Usage: check.sh BUILD [--delete-build]
set -euo pipefail
source=$(realpath "$(dirname "$0")/../..")
build=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prefix=$work/moved

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

built() { grep -qiE "^BIGFFT_$1:[A-Z]+=(on|true|yes|1)$" "$work/CMakeCache.txt"; }

on_two_ranks() {
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 mpiexec -n 2 "$@"
}

build_project() {
  cmake -S "$1" -B "$1/build" -DCMAKE_PREFIX_PATH="$prefix" "${@:2}"
  cmake --build "$1/build"
}

# Usage: compile PACKAGE COMPILER SOURCE
compile() {
  local flags
  read -ra flags <<<"$(pkg-config --cflags --libs "$1")"
  "$2" "$3" "${flags[@]}" -lm -Wl,-rpath,"$(pkg-config --variable=libdir "$1")"
}

check_tree() {
  local file leaked
  if grep -rIlF -e "$source" -e "$build" -e "$work/installed" "$prefix"; then
    fail "these files name the checkout, the build or the prefix"
  fi
  for file in "$libdir"/libbigfft*.so "$prefix"/bin/*; do
    [[ -e $file ]] || continue
    if ldd "$file" | grep -E 'libbigfft|not found' | grep -vF "$prefix"; then
      fail "$file does not find its libraries in the moved tree"
    fi
  done
  for file in "$libdir"/libbigfft*.so; do
    [[ $(readelf -d "$file") == *"soname: [${file##*/}."[0-9]* ]] || fail "$file has no version"
    [[ $file != *_fftw.so ]] || continue
    leaked=$(nm -DC --defined-only "$file" | cut -d' ' -f3- |
      grep -E -v '^(bigfft_|__bigfft[a-z_]*_MOD_(bigfft_|__)|((typeinfo|typeinfo name|vtable) for )?bigfft::)' || true)
    # The Python package shares the rules for labelled axes, and for those of a program's inputs.
    leaked+=$(nm -DC --defined-only "$file" | grep -E ' bigfft::(detail|c)::' | grep -vE ' T bigfft::detail::(Labels|ProgramAxes)::' || true)
    [[ -z $leaked ]] || fail "$file exports $leaked"
  done
  if built FFTW && nm -D --defined-only "$libdir/libbigfft_fftw.so" | grep -vE ' (fftwf?|[ds]fftw)_'; then
    fail "libbigfft_fftw exports names that are not FFTW's"
  fi
  if readelf -d "$libdir/libbigfft.so" | grep -E 'NEEDED.*(hdf5|mpi|boost|libcuda\.|cufft|nvrtc)'; then
    fail "the core needs more than its engines"
  fi
  if grep -rE '#include.*(cuda|cufft|fftw|hdf5|boost|fmt)' "$prefix/include"; then
    fail "a public header includes a dependency's"
  fi
}

check_command() {
  "$prefix/bin/bigfft" generate --out volume.h5 --dims 64^3
  "$prefix/bin/bigfft" --in volume.h5 --device-memory 256K --verify
}

check_cpp() {
  if built MPI && built FILES && built PROGRAMS; then
    build_project cpp '-DCOMPONENTS=files;mpi'
    on_two_ranks cpp/build/user-ranks volume.h5
  else
    build_project cpp
  fi
  cpp/build/user
  if cmake cpp/build -DCOMPONENTS=nonsense >refusal.txt 2>&1; then fail "an unknown component was found"; fi
  grep -q "without the component nonsense" refusal.txt
}

check_c() {
  # C++ in another folder must not concern a C target.
  mkdir c/other
  echo 'project(other CXX)' >c/other/CMakeLists.txt
  echo 'add_subdirectory(other)' >>c/CMakeLists.txt
  build_project c
  c/build/c-transform
  c/build/c-from-cufft
  c/build/c-pipeline
  compile bigfft cc c/transform.c
  ./a.out
  built MPI || return 0
  on_two_ranks c/build/c-ranks
  compile bigfft-mpi mpicc c/ranks.c
  on_two_ranks ./a.out
}

check_fftw() {
  local flags
  read -ra flags <<<"$(pkg-config --cflags --libs bigfft-fftw fftw3 fftw3f)"
  cc "$source/tests/bindings/fftw/promises.c" "${flags[@]}" -lfftw3_threads -lm -Wl,-rpath,"$libdir"
  [[ $(BIGFFT_FFTW_MIN_SIZE=1 BIGFFT_FFTW_VERBOSE=1 ./a.out queries 2>&1) == "bigfft: served 1, declined 0" ]] ||
    fail "a program that is linked with libbigfft_fftw is not served"
}

check_fortran() {
  build_project fortran
  fortran/build/fortran-transform
  compile bigfft-fortran "${FC:-gfortran}" fortran/transform.f90
  ./a.out
  built MPI || return 0
  on_two_ranks fortran/build/fortran-ranks
  compile bigfft-mpi-fortran mpifort fortran/ranks.f90
  on_two_ranks ./a.out
}

cmake --install "$build" --prefix "$work/installed"
mv "$work/installed" "$prefix"
cp -r "$build/CMakeCache.txt" "$source"/examples/{c,fortran} "$source/tests/install/cpp" "$work"
if [[ ${2:-} == --delete-build ]]; then rm -rf "$build"; fi
cd "$work"
libdir=$(dirname "$(find "$prefix" -name libbigfft.so)")
export PKG_CONFIG_PATH=$libdir/pkgconfig

check_tree
if built FILES && built PROGRAMS; then check_command; fi
check_cpp
check_c
if built FFTW; then check_fftw; fi
if built FORTRAN; then check_fortran; fi
echo "The moved tree works."
