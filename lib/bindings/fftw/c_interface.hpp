// FFTW's C functions, which Fortran's fftw3.f03 also calls. entry_points.cpp includes this once for each
// precision.
//
// Some builds of FFTW call their own functions through this library, and others do not. So the basic planners
// go to the advanced ones here, and only planners that call no other are passed on.

using Complex = X(complex);
using FftwPlan = X(plan);
using RealKind = fftw_r2r_kind;

#pragma GCC visibility push(default)
extern "C" {

FftwPlan X(plan_many_dft)(int rank, const int* n, int count, Complex* in, const int* inembed, int istride,
                          int idist, Complex* out, const int* onembed, int ostride, int odist, int sign,
                          unsigned flags) {
  const auto make = [&] {
    return BIGFFT_NEXT(plan_many_dft)(rank, n, count, in, inembed, istride, idist, out, onembed, ostride,
                                      odist, sign, flags);
  };
  return make_plan(precision, BIGFFT_CALLER, make, {Family::dft, rank, in, out, flags, sign},
                   advanced(rank, n, count, {inembed, istride, idist}, {onembed, ostride, odist}));
}

FftwPlan X(plan_many_r2r)(int rank, const int* n, int count, Real* in, const int* inembed, int istride,
                          int idist, Real* out, const int* onembed, int ostride, int odist,
                          const RealKind* kinds, unsigned flags) {
  const auto make = [&] {
    return BIGFFT_NEXT(plan_many_r2r)(rank, n, count, in, inembed, istride, idist, out, onembed, ostride,
                                      odist, kinds, flags);
  };
  return make_plan(precision, BIGFFT_CALLER, make, {Family::r2r, rank, in, out, flags, 0, kinds},
                   advanced(rank, n, count, {inembed, istride, idist}, {onembed, ostride, odist}));
}

FftwPlan X(plan_dft)(int rank, const int* n, Complex* in, Complex* out, int sign, unsigned flags) {
  return X(plan_many_dft)(rank, n, 1, in, nullptr, 1, 1, out, nullptr, 1, 1, sign, flags);
}

FftwPlan X(plan_dft_1d)(int n, Complex* in, Complex* out, int sign, unsigned flags) {
  return X(plan_dft)(1, &n, in, out, sign, flags);
}

FftwPlan X(plan_dft_2d)(int n0, int n1, Complex* in, Complex* out, int sign, unsigned flags) {
  return X(plan_dft)(2, std::array{n0, n1}.data(), in, out, sign, flags);
}

FftwPlan X(plan_dft_3d)(int n0, int n1, int n2, Complex* in, Complex* out, int sign, unsigned flags) {
  return X(plan_dft)(3, std::array{n0, n1, n2}.data(), in, out, sign, flags);
}

FftwPlan X(plan_r2r)(int rank, const int* n, Real* in, Real* out, const RealKind* kinds, unsigned flags) {
  return X(plan_many_r2r)(rank, n, 1, in, nullptr, 1, 1, out, nullptr, 1, 1, kinds, flags);
}

FftwPlan X(plan_r2r_1d)(int n, Real* in, Real* out, RealKind kind, unsigned flags) {
  return X(plan_r2r)(1, &n, in, out, &kind, flags);
}

FftwPlan X(plan_r2r_2d)(int n0, int n1, Real* in, Real* out, RealKind kind0, RealKind kind1, unsigned flags) {
  return X(plan_r2r)(2, std::array{n0, n1}.data(), in, out, std::array{kind0, kind1}.data(), flags);
}

FftwPlan X(plan_r2r_3d)(int n0, int n1, int n2, Real* in, Real* out, RealKind kind0, RealKind kind1,
                        RealKind kind2, unsigned flags) {
  return X(plan_r2r)(3, std::array{n0, n1, n2}.data(), in, out, std::array{kind0, kind1, kind2}.data(),
                     flags);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define BIGFFT_REAL_PLANNERS(family, In, Out)                                                               \
  FftwPlan X(plan_many_dft_##family)(int rank, const int* n, int count, In* in, const int* inembed,         \
                                     int istride, int idist, Out* out, const int* onembed, int ostride,     \
                                     int odist, unsigned flags) {                                           \
    const auto make = [&] {                                                                                 \
      return BIGFFT_NEXT(plan_many_dft_##family)(rank, n, count, in, inembed, istride, idist, out, onembed, \
                                                 ostride, odist, flags);                                    \
    };                                                                                                      \
    return make_plan(precision, BIGFFT_CALLER, make, {Family::family, rank, in, out, flags},                \
                     advanced(rank, n, count, {inembed, istride, idist}, {onembed, ostride, odist}));       \
  }                                                                                                         \
  FftwPlan X(plan_dft_##family)(int rank, const int* n, In* in, Out* out, unsigned flags) {                 \
    return X(plan_many_dft_##family)(rank, n, 1, in, nullptr, 1, 1, out, nullptr, 1, 1, flags);             \
  }                                                                                                         \
  FftwPlan X(plan_dft_##family##_1d)(int n, In* in, Out* out, unsigned flags) {                             \
    return X(plan_dft_##family)(1, &n, in, out, flags);                                                     \
  }                                                                                                         \
  FftwPlan X(plan_dft_##family##_2d)(int n0, int n1, In* in, Out* out, unsigned flags) {                    \
    return X(plan_dft_##family)(2, std::array{n0, n1}.data(), in, out, flags);                              \
  }                                                                                                         \
  FftwPlan X(plan_dft_##family##_3d)(int n0, int n1, int n2, In* in, Out* out, unsigned flags) {            \
    return X(plan_dft_##family)(3, std::array{n0, n1, n2}.data(), in, out, flags);                          \
  }
BIGFFT_REAL_PLANNERS(r2c, Real, Complex)
BIGFFT_REAL_PLANNERS(c2r, Complex, Real)

#define BIGFFT_LIST(...) __VA_ARGS__
/// The last three arguments are lists in parentheses: the parameters after the dimensions, their names, and
/// the members of `Arguments`.
#define BIGFFT_GURU_PLANNER(name, Iodim, parameters, names, members)                                         \
  FftwPlan X(name)(int rank, const Iodim* dims, int batch_rank, const Iodim* batches,                        \
                   BIGFFT_LIST parameters) {                                                                 \
    const auto make = [&] { return BIGFFT_NEXT(name)(rank, dims, batch_rank, batches, BIGFFT_LIST names); }; \
    return make_plan(precision, BIGFFT_CALLER, make, {BIGFFT_LIST members},                                  \
                     guru(rank, dims, batch_rank, batches));                                                 \
  }
#define BIGFFT_GURU_PLANNERS(name, parameters, names, members)                  \
  BIGFFT_GURU_PLANNER(plan_guru_##name, fftw_iodim, parameters, names, members) \
  BIGFFT_GURU_PLANNER(plan_guru64_##name, fftw_iodim64, parameters, names, members)
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
BIGFFT_GURU_PLANNERS(dft, (Complex* in, Complex* out, int sign, unsigned flags), (in, out, sign, flags),
                     (Family::dft, rank, in, out, flags, sign))
BIGFFT_GURU_PLANNERS(dft_r2c, (Real* in, Complex* out, unsigned flags), (in, out, flags),
                     (Family::r2c, rank, in, out, flags))
BIGFFT_GURU_PLANNERS(dft_c2r, (Complex* in, Real* out, unsigned flags), (in, out, flags),
                     (Family::c2r, rank, in, out, flags))
BIGFFT_GURU_PLANNERS(r2r, (Real* in, Real* out, const RealKind* kinds, unsigned flags), (in, out, kinds, flags),
                     (Family::r2r, rank, in, out, flags, 0, kinds))
// Plans on split arrays are never served, but must take their turn at FFTW's planner.
BIGFFT_GURU_PLANNERS(split_dft, (Real* ri, Real* ii, Real* ro, Real* io, unsigned flags), (ri, ii, ro, io, flags),
                     (Family::split))
BIGFFT_GURU_PLANNERS(split_dft_r2c, (Real* in, Real* ro, Real* io, unsigned flags), (in, ro, io, flags),
                     (Family::split))
BIGFFT_GURU_PLANNERS(split_dft_c2r, (Real* ri, Real* ii, Real* out, unsigned flags), (ri, ii, out, flags),
                     (Family::split))
// clang-format on

void X(execute)(FftwPlan plan) {
  if (may_serve(plan) && serve(plan, std::nullopt, BIGFFT_CALLER)) return;
  BIGFFT_NEXT(execute)(plan);
}

#define BIGFFT_EXECUTOR(name, family, parameters, names)                                           \
  void X(name)(FftwPlan plan, BIGFFT_LIST parameters) {                                            \
    if (may_serve(plan) && serve(plan, NewArrays{Family::family, in, out}, BIGFFT_CALLER)) return; \
    BIGFFT_NEXT(name)(plan, BIGFFT_LIST names);                                                    \
  }
// clang-format off
BIGFFT_EXECUTOR(execute_dft, dft, (Complex* in, Complex* out), (in, out))
BIGFFT_EXECUTOR(execute_dft_r2c, r2c, (Real* in, Complex* out), (in, out))
BIGFFT_EXECUTOR(execute_dft_c2r, c2r, (Complex* in, Real* out), (in, out))
BIGFFT_EXECUTOR(execute_r2r, r2r, (Real* in, Real* out), (in, out))
BIGFFT_EXECUTOR(execute_split_dft, split, (Real* in, Real* ii, Real* out, Real* io), (in, ii, out, io))
BIGFFT_EXECUTOR(execute_split_dft_r2c, split, (Real* in, Real* out, Real* io), (in, out, io))
BIGFFT_EXECUTOR(execute_split_dft_c2r, split, (Real* in, Real* ii, Real* out), (in, ii, out))
// clang-format on

void X(destroy_plan)(FftwPlan plan) {
  std::unique_lock<std::recursive_mutex> lock;
  if (!is_from_bigfft(BIGFFT_CALLER)) {
    lock = planner_lock(precision);
    withdraw(plan);
  }
  BIGFFT_NEXT(destroy_plan)(plan);
}

/// FFTW's library for threads calls this too.
void X(cleanup)() {
  const auto lock = planner_lock(precision);
  withdraw_all(precision);
  BIGFFT_NEXT(cleanup)();
}
}
#pragma GCC visibility pop
