// Random plans of FFTW's basic, advanced and guru interfaces. Their results go to record(), and all else in
// the arrays must stay as it was.
#include <fftw3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "record.h"

#ifdef SINGLE
#define X(name) fftwf_##name
typedef float Real;
static const double tolerance = 2e-6;
#else
#define X(name) fftw_##name
typedef double Real;
static const double tolerance = 4e-15;
#endif

enum Family { DFT, R2C, C2R, R2R };
enum Interface { BASIC, BASIC_OF_RANK, ADVANCED, GURU, GURU64 };
enum { MOST_AXES = 5, TRIALS = 400 };

/// One side of a transform. Strides and `origin` are in its elements, each of `width` reals.
typedef struct {
  int width;
  int lengths[MOST_AXES];
  int strides[MOST_AXES];
  int origin;
  int reals;
  bool has_embedding;
  int embedding[MOST_AXES];
} Side;

/// The transformed axes come first, and then the batches.
typedef struct {
  enum Family family;
  enum Interface interface;
  bool in_place;
  bool is_served;
  int rank;
  int axes;
  int n[MOST_AXES];
  int sign;
  fftw_r2r_kind kinds[3];
  unsigned flags;
  Side in;
  Side out;
} Trial;

static bool one_in(int chances) { return random_from(1, chances) == 1; }

static bool is_halved(const Trial* t) { return t->family == R2C || t->family == C2R; }

/// Lays the axes out in this order, the fastest first.
static void lay_out(Side* side, const Trial* t, const int* order, int stride, bool with_gaps) {
  for (int i = 0; i < t->axes; ++i) {
    const int axis = order[i];
    side->embedding[axis] = side->lengths[axis] + (with_gaps ? random_from(0, 2) : 0);
    side->strides[axis] = stride;
    stride *= side->embedding[axis];
  }
  side->reals = stride * side->width;
}

static void reverse_some_axes(Side* side, const Trial* t) {
  for (int axis = 0; axis < t->axes; ++axis) {
    if (!one_in(4)) continue;
    side->origin += (side->lengths[axis] - 1) * side->strides[axis];
    side->strides[axis] *= -1;
  }
}

static void choose_layout(Side* side, const Trial* t) {
  const int last = t->rank - 1;
  const bool keeps_rows = t->in_place && is_halved(t);
  int order[MOST_AXES] = {0};
  for (int i = 0; i < t->axes; ++i) order[i] = i <= last ? last - i : i;
  if (t->interface >= GURU) {
    for (int i = keeps_rows; i < t->axes; ++i) {
      const int other = random_from(i, t->axes - 1);
      const int axis = order[other];
      order[other] = order[i];
      order[i] = axis;
    }
  } else if (t->interface == ADVANCED && !keeps_rows && one_in(3)) {
    for (int i = 0; i < t->axes; ++i) order[i] = t->rank - i;  // The batches are interleaved.
  }
  const bool is_free = t->interface >= ADVANCED;
  side->has_embedding = is_free && !one_in(3);
  lay_out(side, t, order, is_free && !keeps_rows && one_in(4) ? 2 : 1, side->has_embedding);
  // FFTW 3.3.10's own planner can recurse for ever on negative strides in an array that it writes.
  if (t->interface >= GURU && !t->in_place && t->family != C2R && side == &t->in) reverse_some_axes(side, t);
}

/// Puts `side` in the memory of `other`. If only that is complex, the real rows are padded.
static void share_layout(Side* side, const Side* other, const Trial* t) {
  const int ratio = other->width / side->width;
  const int last = t->rank - 1;
  for (int axis = 0; axis < t->axes; ++axis) {
    side->strides[axis] = other->strides[axis] * (axis == last ? 1 : ratio);
    side->embedding[axis] = other->embedding[axis] * (axis == last ? ratio : 1);
  }
  side->reals = other->reals;
  side->has_embedding = other->has_embedding;
}

static Trial random_trial(void) {
  Trial t = {.family = random_from(DFT, R2R)};
  t.interface = random_from(BASIC, GURU64);
  t.in_place = one_in(2);
  t.rank = random_from(2, 3);
  t.axes = t.rank + (t.interface >= GURU ? random_from(0, 2) : t.interface == ADVANCED);
  t.sign = one_in(2) ? FFTW_FORWARD : FFTW_BACKWARD;
  t.flags = FFTW_ESTIMATE | (one_in(4) ? FFTW_UNALIGNED : 0);
  t.in.width = t.family == DFT || t.family == C2R ? 2 : 1;
  t.out.width = t.family == DFT || t.family == R2C ? 2 : 1;
  int long_axes = 0;
  bool has_other_kind = false;
  for (int axis = 0; axis < t.axes; ++axis) {
    const bool is_batch = axis >= t.rank;
    t.n[axis] = random_from(1, is_batch ? 3 : t.rank == 2 ? 80 : 19);
    t.in.lengths[axis] = t.out.lengths[axis] = t.n[axis];
    if (is_batch) continue;
    long_axes += t.n[axis] > 1;
    t.kinds[axis] = one_in(12) ? random_from(FFTW_R2HC, FFTW_DHT)
                               : random_from(t.n[axis] > 1 ? FFTW_REDFT00 : FFTW_REDFT01, FFTW_RODFT11);
    has_other_kind |= t.family == R2R && t.kinds[axis] <= FFTW_DHT;
  }
  t.is_served = long_axes >= 2 && !has_other_kind;
  Side* wide = t.family == R2C ? &t.out : &t.in;
  Side* narrow = t.family == R2C ? &t.in : &t.out;
  if (is_halved(&t)) wide->lengths[t.rank - 1] = t.n[t.rank - 1] / 2 + 1;
  choose_layout(wide, &t);
  t.in_place ? share_layout(narrow, wide, &t) : choose_layout(narrow, &t);
  return t;
}

static X(plan) plan_basic(const Trial* t, void* in, void* out) {
  const int* n = t->n;
  const fftw_r2r_kind* k = t->kinds;
  const unsigned f = t->flags;
  if (t->interface == BASIC_OF_RANK) {
    if (t->family == DFT) return X(plan_dft)(t->rank, n, in, out, t->sign, f);
    if (t->family == R2R) return X(plan_r2r)(t->rank, n, in, out, k, f);
    return t->family == R2C ? X(plan_dft_r2c)(t->rank, n, in, out, f)
                            : X(plan_dft_c2r)(t->rank, n, in, out, f);
  }
  if (t->rank == 2) {
    if (t->family == DFT) return X(plan_dft_2d)(n[0], n[1], in, out, t->sign, f);
    if (t->family == R2R) return X(plan_r2r_2d)(n[0], n[1], in, out, k[0], k[1], f);
    if (t->family == R2C) return X(plan_dft_r2c_2d)(n[0], n[1], in, out, f);
    return X(plan_dft_c2r_2d)(n[0], n[1], in, out, f);
  }
  if (t->family == DFT) return X(plan_dft_3d)(n[0], n[1], n[2], in, out, t->sign, f);
  if (t->family == R2R) return X(plan_r2r_3d)(n[0], n[1], n[2], in, out, k[0], k[1], k[2], f);
  if (t->family == R2C) return X(plan_dft_r2c_3d)(n[0], n[1], n[2], in, out, f);
  return X(plan_dft_c2r_3d)(n[0], n[1], n[2], in, out, f);
}

/// Returns the plan of the trial's family, from the planners that start with `prefix`.
#define RETURN_PLAN(prefix, ...)                                                 \
  if (t->family == DFT) return X(prefix##_dft)(__VA_ARGS__, t->sign, t->flags);  \
  if (t->family == R2R) return X(prefix##_r2r)(__VA_ARGS__, t->kinds, t->flags); \
  if (t->family == R2C) return X(prefix##_dft_r2c)(__VA_ARGS__, t->flags);       \
  return X(prefix##_dft_c2r)(__VA_ARGS__, t->flags)

#define EMBEDDED(side) \
  (side).has_embedding ? (side).embedding : NULL, (side).strides[t->rank - 1], (side).strides[t->rank]

static X(plan) plan_of(const Trial* t, void* in, void* out) {
  if (t->interface < ADVANCED) return plan_basic(t, in, out);
  if (t->interface == ADVANCED) {
    RETURN_PLAN(plan_many, t->rank, t->n, t->n[t->rank], in, EMBEDDED(t->in), out, EMBEDDED(t->out));
  }
  fftw_iodim dims[MOST_AXES];
  fftw_iodim64 dims64[MOST_AXES];
  for (int axis = 0; axis < t->axes; ++axis) {
    dims[axis] = (fftw_iodim){t->n[axis], t->in.strides[axis], t->out.strides[axis]};
    dims64[axis] = (fftw_iodim64){t->n[axis], t->in.strides[axis], t->out.strides[axis]};
  }
  if (t->interface == GURU) {
    RETURN_PLAN(plan_guru, t->rank, dims, t->axes - t->rank, dims + t->rank, in, out);
  }
  RETURN_PLAN(plan_guru64, t->rank, dims64, t->axes - t->rank, dims64 + t->rank, in, out);
}

static void execute_on(const Trial* t, X(plan) plan, void* in, void* out) {
  if (t->family == DFT) X(execute_dft)(plan, in, out);
  if (t->family == R2C) X(execute_dft_r2c)(plan, in, out);
  if (t->family == C2R) X(execute_dft_c2r)(plan, in, out);
  if (t->family == R2R) X(execute_r2r)(plan, in, out);
}

static void mark(bool* marks, const Side* side, int axes, int offset) {
  if (axes == 0) {
    memset(marks + (ptrdiff_t)(side->origin + offset) * side->width, true, side->width);
    return;
  }
  for (int i = 0; i < side->lengths[axes - 1]; ++i)
    mark(marks, side, axes - 1, offset + i * side->strides[axes - 1]);
}

static void run(int number, const Trial* t) {
  // One block holds the plan's arrays, and then a second pair with the same alignment.
  const int out_at = t->in_place ? 0 : (t->in.reals + 15) / 16 * 16;
  const int pair = out_at + (t->out.reals + 15) / 16 * 16;
  const int size = 2 * pair;
  Real* block = X(alloc_real)(size);
  Real* before = malloc(size * sizeof *before);
  for (int i = 0; i < size; ++i) block[i] = before[i] = (Real)random_from(-1000, 1000) / 8;
  Real* in = block + (ptrdiff_t)t->in.origin * t->in.width;
  Real* out = block + out_at + (ptrdiff_t)t->out.origin * t->out.width;

  X(plan) plan = plan_of(t, in, out);
  const int used = one_in(2) ? pair : 0;
  used == 0 ? X(execute)(plan) : execute_on(t, plan, in + used, out + used);
  X(destroy_plan)(plan);

  bool* is_result = calloc(size, 1);
  bool* is_spent = calloc(size, 1);
  mark(is_result + used + out_at, &t->out, t->axes, 0);
  if (t->in_place || t->family == C2R || !t->is_served) mark(is_spent + used, &t->in, t->axes, 0);
  double* results = malloc(size * sizeof *results);
  int count = 0;
  for (int i = 0; i < size; ++i) {
    if (is_result[i]) results[count++] = block[i];
    if (is_result[i] || is_spent[i] || block[i] == before[i]) continue;
    printf("trial %d: value %d is no part of the output, but was changed\n", number, i);
    exit(1);
  }
  record(number, results, count, tolerance);
  free(results), free(is_spent), free(is_result), free(before), X(free)(block);
}

int main(void) {
  int served = 0;
  for (int number = 0; number < TRIALS; ++number) {
    const Trial trial = random_trial();
    run(number, &trial);
    served += trial.is_served;
  }
  printf("expected: served %d, declined %d\n", served, TRIALS - served);
}
