// An ordinary FFTW program, in single precision. It prints the seconds that each timed run took.
// Usage: bigfft-bench-fftw cube|line SIZE estimate|measure THREADS REPEATS
#include <fftw3.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int main(int count, char** words) {
  if (count != 6) return 2;
  const bool is_cube = strcmp(words[1], "cube") == 0;
  const int n = atoi(words[2]);
  const unsigned flags = strcmp(words[3], "measure") == 0 ? FFTW_MEASURE : FFTW_ESTIMATE;
  const size_t rows = is_cube ? (size_t)n * n : 1;
  const size_t reals = is_cube ? rows * n : 2 * (size_t)n;
  const size_t row = is_cube ? n / 2 + 1 : n;
  const int executions = is_cube ? 1 : 1000000;

  fftwf_init_threads();
  fftwf_plan_with_nthreads(atoi(words[4]));
  float* in = fftwf_alloc_real(reals);
  fftwf_complex* out = fftwf_alloc_complex(rows * row);
  fftwf_plan plan = is_cube ? fftwf_plan_dft_r2c_3d(n, n, n, in, out, flags)
                            : fftwf_plan_dft_1d(n, (fftwf_complex*)in, out, FFTW_FORWARD, flags);
  // An impulse at index 1 of every axis.
  for (size_t i = 0; i < reals; ++i) in[i] = i == (is_cube ? rows + n + 1 : 2) ? 1 : 0;

  fftwf_execute(plan);
  for (int repeat = atoi(words[5]); repeat > 0; --repeat) {
    const double start = now();
    for (int i = 0; i < executions; ++i) fftwf_execute(plan);
    printf("%g\n", (now() - start) / executions);
  }

  for (size_t i = 0; i < rows * row; i += 37) {
    const size_t turns = i % row + i / row % n + i / row / n;
    const double angle = -2 * M_PI * (double)turns / n;
    if (hypot(out[i][0] - cos(angle), out[i][1] - sin(angle)) < 1e-5) continue;
    fprintf(stderr, "the result is wrong at index %zu\n", i);
    return 1;
  }
}
