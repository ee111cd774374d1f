#!/bin/bash
# Runs an FFTW program on FFTW alone, and again with the library preloaded. The second run compares its
# results with the first's, and must be served as often as it expects.
# Usage: compare.sh LIBRARY PROGRAM [VARIABLE=VALUE...]
set -euo pipefail
work=$(mktemp -d)
trap 'cat "$work/log"; rm -rf "$work"' EXIT

RECORD="$work/results" "$2" >"$work/log"
env COMPARE="$work/results" LD_PRELOAD="$1" BIGFFT_FFTW_MIN_SIZE=1 BIGFFT_FFTW_VERBOSE=2 "${@:3}" "$2" >"$work/log" 2>&1
grep -qx "bigfft: $(sed -n 's/^expected: //p' "$work/log")" "$work/log"
