#include "record.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static void fail(int trial, const char* why, double figure) {
  printf("trial %d: %s %g\n", trial, why, figure);
  exit(1);
}

void record(int trial, const double* values, int count, double tolerance) {
  static FILE* file = NULL;
  const char* recorded = getenv("RECORD");
  if (file == NULL) file = recorded != NULL ? fopen(recorded, "wb") : fopen(getenv("COMPARE"), "rb");
  if (recorded != NULL) {
    fwrite(values, sizeof *values, count, file);
    return;
  }
  double error = 0;
  double norm = 0;
  for (int i = 0; i < count; ++i) {
    double expected = 0;
    if (fread(&expected, sizeof expected, 1, file) != 1) fail(trial, "FFTW gave no value at", i);
    error += (values[i] - expected) * (values[i] - expected);
    norm += expected * expected;
  }
  if (!(sqrt(error / norm) <= tolerance)) fail(trial, "differs from FFTW by", sqrt(error / norm));
}

int random_from(int least, int most) {
  static uint64_t state = 20260101;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return least + (int)((state >> 33) % (uint64_t)(most - least + 1));
}
