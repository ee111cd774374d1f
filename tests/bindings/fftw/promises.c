// What FFTW promises besides its results. The argument names a scenario, and CMakeLists.txt has the counts of
// served and declined executions that it must end with.
#define _GNU_SOURCE
#include <complex.h>
#include <fenv.h>
#include <fftw3.h>
#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? 0 : fprintf(stderr, "FAILED at line %d: %s\n", __LINE__, #condition))

// For lengths like these, bigfft's CPU engine calls FFTW itself.
enum { A = 22, B = 26, C = 11, POINTS = A * B * C, THREADS = 4 };

static _Alignas(64) fftw_complex arrays[THREADS][POINTS];
static fftw_plan shared_plan;

static fftw_plan plan_on(fftw_complex* values, unsigned flags) {
  return fftw_plan_dft_3d(A, B, C, values, values, FFTW_FORWARD, flags);
}

/// The transform of an impulse at index 1 is a wave along the last axis.
static void check_plan(fftw_plan plan, fftw_complex* values) {
  memset(values, 0, sizeof arrays[0]);
  values[1] = 1;
  fftw_execute_dft(plan, values, values);
  double error = 0;
  for (int i = 0; i < POINTS; ++i) error += cabs(values[i] - cexp(-2 * M_PI * I * (i % C) / C));
  CHECK(error / POINTS < 1e-14);
}

static void check_new_plan(void) {
  fftw_plan plan = plan_on(arrays[0], FFTW_ESTIMATE);
  check_plan(plan, arrays[0]);
  fftw_destroy_plan(plan);
}

static void queries(void) {
  fftw_plan plan = plan_on(arrays[0], FFTW_ESTIMATE);
  double adds = 0;
  double multiplications = 0;
  double fused = 0;
  fftw_flops(plan, &adds, &multiplications, &fused);
  CHECK(adds > POINTS && fftw_estimate_cost(plan) > 0 && fftw_cost(plan) >= 0);
  char* text = fftw_sprint_plan(plan);
  CHECK(strstr(text, "(dft-") != NULL);
  free(text);
  check_plan(plan, arrays[0]);
  fftw_destroy_plan(plan);
  fftw_destroy_plan(NULL);
  CHECK(fftw_plan_dft_c2r_3d(A, B, C, arrays[0], (double*)arrays[1], FFTW_ESTIMATE | FFTW_PRESERVE_INPUT) ==
        NULL);
  CHECK(fftw_plan_dft_3d(A, -B, -C, arrays[0], arrays[1], FFTW_FORWARD, FFTW_ESTIMATE) == NULL);
}

static void wisdom(void) {
  CHECK(plan_on(arrays[0], FFTW_WISDOM_ONLY) == NULL);
  fftw_destroy_plan(plan_on(arrays[0], FFTW_MEASURE));
  char* saved = fftw_export_wisdom_to_string();
  fftw_forget_wisdom();
  CHECK(plan_on(arrays[0], FFTW_WISDOM_ONLY) == NULL);
  CHECK(fftw_import_wisdom_from_string(saved));
  arrays[0][7] = 7;
  fftw_plan plan = plan_on(arrays[0], FFTW_WISDOM_ONLY);
  CHECK(plan != NULL && arrays[0][7] == 7);
  check_plan(plan, arrays[0]);
  free(saved);
}

/// Each of these plans is FFTW's to run.
static void others(void) {
  double* real = (double*)arrays[1];
  const fftw_iodim square[] = {{64, 64, 64}, {64, 1, 1}};
  const fftw_iodim transposing[] = {{64, 64, 1}, {64, 1, 64}};
  const fftw_iodim interleaved[] = {{32, 64, 64}, {32, 2, 2}};
  const fftw_plan plans[] = {
      fftw_plan_dft_1d(4096, arrays[0], arrays[0], FFTW_FORWARD, FFTW_ESTIMATE),
      fftw_plan_dft(4, (const int[]){8, 8, 8, 8}, arrays[0], arrays[0], FFTW_FORWARD, FFTW_ESTIMATE),
      fftw_plan_guru_dft(2, transposing, 0, NULL, arrays[0], arrays[0], FFTW_FORWARD, FFTW_ESTIMATE),
      fftw_plan_guru_dft(2, interleaved, 0, NULL, arrays[0] + 1, arrays[0], FFTW_FORWARD, FFTW_ESTIMATE)};
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < POINTS; ++j) arrays[0][j] = 1;
    fftw_execute(plans[i]);
    CHECK(arrays[0][0] == (i < 3 ? 4096 : 1024) && arrays[0][2] == 0);
  }
  fftw_plan split =
      fftw_plan_guru_split_dft(2, square, 0, NULL, real, real + 4096, real, real + 4096, FFTW_ESTIMATE);
  real[0] = 1;
  fftw_execute_split_dft(split, real, real + 4096, real, real + 4096);
  CHECK(real[4095] == 1);
}

static void cleanup(void) {
  static fftwf_complex narrow[POINTS] = {1};
  fftwf_plan survivor = fftwf_plan_dft_3d(A, B, C, narrow, narrow, FFTW_FORWARD, FFTW_ESTIMATE);
  check_new_plan();
  fftw_cleanup();
  check_new_plan();
  fftwf_execute(survivor);
  CHECK(cabsf(narrow[POINTS - 1] - 1) < 1e-5);
  fftwf_destroy_plan(survivor);
  fftwf_cleanup();
  fftw_cleanup();
  check_new_plan();
  fftw_cleanup();
  CHECK(fftw_init_threads());
  fftw_plan_with_nthreads(2);
  check_new_plan();
  fftw_cleanup_threads();
  check_new_plan();
}

static void in_threads(void* (*work)(void*)) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; ++i) pthread_create(&threads[i], NULL, work, arrays[i]);
  for (int i = 0; i < THREADS; ++i) pthread_join(threads[i], NULL);
}

static void* execute_shared_plan(void* values) {
  for (int i = 0; i < 50; ++i) check_plan(shared_plan, values);
  return NULL;
}

static void shared(void) {
  shared_plan = plan_on(arrays[0], FFTW_ESTIMATE);
  in_threads(execute_shared_plan);
}

static void* plan_and_execute(void* values) {
  const int thread = (int)(((fftw_complex*)values - arrays[0]) / POINTS);
  for (int i = 0; i < 20; ++i) {
    fftw_destroy_plan(fftw_plan_dft_1d(1000 + i, values, values, FFTW_FORWARD, FFTW_ESTIMATE));
    fftw_destroy_plan(fftw_plan_dft_2d(33 + i, 37 + thread, values, values, FFTW_FORWARD, FFTW_ESTIMATE));
    fftw_plan plan = plan_on(values, FFTW_ESTIMATE);
    check_plan(plan, values);
    fftw_destroy_plan(plan);
  }
  return NULL;
}

// Null before FFTW 3.3.9.
__attribute__((weak)) int fftw_planner_nthreads(void);  // NOLINT(readability-redundant-declaration)

static void planning_threads(void) {
  CHECK(fftw_init_threads());
  fftw_make_planner_thread_safe();
  fftw_plan_with_nthreads(3);
  in_threads(plan_and_execute);
  CHECK(fftw_planner_nthreads == NULL || fftw_planner_nthreads() == 3);
}

static void forking(void) {
  fftw_plan plan = plan_on(arrays[0], FFTW_ESTIMATE);
  check_plan(plan, arrays[0]);
  const pid_t child = fork();
  check_plan(plan, arrays[0]);
  fftw_destroy_plan(plan);
  if (child == 0) {
    check_new_plan();
    return;
  }
  int status = 0;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void traps(void) {
  const int trapped = FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW;
  const bool can_trap = feenableexcept(trapped) != -1;
  check_new_plan();
  CHECK(!can_trap || fegetexcept() == trapped);
}

static void use_plan_at_exit(void) {
  check_plan(shared_plan, arrays[0]);
  fftw_destroy_plan(shared_plan);
  fftw_cleanup();
}

static void exiting(void) {
  atexit(use_plan_at_exit);
  shared_plan = plan_on(arrays[0], FFTW_ESTIMATE);
  check_plan(shared_plan, arrays[0]);
}

int main(int count, char** words) {
  const struct {
    const char* name;
    void (*run)(void);
  } scenarios[] = {{"queries", queries}, {"wisdom", wisdom},      {"others", others},
                   {"cleanup", cleanup}, {"shared-plan", shared}, {"planning-threads", planning_threads},
                   {"fork", forking},    {"traps", traps},        {"exit", exiting}};
  for (size_t i = 0; count == 2 && i < sizeof scenarios / sizeof *scenarios; ++i) {
    if (strcmp(words[1], scenarios[i].name) == 0) scenarios[i].run();
  }
}
