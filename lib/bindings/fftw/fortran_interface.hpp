// FFTW's legacy Fortran interface, on top of c_interface.hpp. Every argument is passed by reference.
// entry_points.cpp includes this once for each precision.

/// Fortran compilers append one underscore to such a name, or two.
#define BIGFFT_FORTRAN(name, ...)                                                                  \
  [[gnu::alias(BIGFFT_NAME_OF(BIGFFT_FORTRAN_NAME(name##_)))]] void BIGFFT_FORTRAN_NAME(name##__)( \
      __VA_ARGS__);                                                                                \
  void BIGFFT_FORTRAN_NAME(name##_)(__VA_ARGS__)

#define BIGFFT_MANY_PARAMETERS(In, Out)                                                              \
  FftwPlan &plan, Int rank, Ints n, Int count, std::add_pointer_t<In> in, Ints inembed, Int istride, \
      Int idist, std::add_pointer_t<Out> out, Ints onembed, Int ostride, Int odist
#define BIGFFT_MANY_ARGUMENTS                                                                     \
  rank, reversed(rank, n).data(), count, in, reversed(rank, inembed).data(), istride, idist, out, \
      reversed(rank, onembed).data(), ostride, odist

#define BIGFFT_GURU_PARAMETERS                                                                     \
  FftwPlan &plan, Int rank, Ints n, Ints is, Ints os, Int batch_rank, Ints batch_n, Ints batch_is, \
      Ints batch_os
#define BIGFFT_GURU_ARGUMENTS \
  rank, iodims(rank, n, is, os).data(), batch_rank, iodims(batch_rank, batch_n, batch_is, batch_os).data()

using Int = const int&;
using Ints = const int*;

#pragma GCC visibility push(default)
extern "C" {

BIGFFT_FORTRAN(plan_dft, FftwPlan& plan, Int rank, Ints n, Complex* in, Complex* out, Int sign, Int flags) {
  plan = X(plan_dft)(rank, reversed(rank, n).data(), in, out, sign, flags);
}
BIGFFT_FORTRAN(plan_dft_1d, FftwPlan& plan, Int n, Complex* in, Complex* out, Int sign, Int flags) {
  plan = X(plan_dft_1d)(n, in, out, sign, flags);
}
BIGFFT_FORTRAN(plan_dft_2d, FftwPlan& plan, Int nx, Int ny, Complex* in, Complex* out, Int sign, Int flags) {
  plan = X(plan_dft_2d)(ny, nx, in, out, sign, flags);
}
BIGFFT_FORTRAN(plan_dft_3d, FftwPlan& plan, Int nx, Int ny, Int nz, Complex* in, Complex* out, Int sign,
               Int flags) {
  plan = X(plan_dft_3d)(nz, ny, nx, in, out, sign, flags);
}
BIGFFT_FORTRAN(plan_many_dft, BIGFFT_MANY_PARAMETERS(Complex, Complex), Int sign, Int flags) {
  plan = X(plan_many_dft)(BIGFFT_MANY_ARGUMENTS, sign, flags);
}
BIGFFT_FORTRAN(plan_guru_dft, BIGFFT_GURU_PARAMETERS, Complex* in, Complex* out, Int sign, Int flags) {
  plan = X(plan_guru_dft)(BIGFFT_GURU_ARGUMENTS, in, out, sign, flags);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define BIGFFT_FORTRAN_REAL_PLANNERS(family, In, Out)                                                   \
  BIGFFT_FORTRAN(plan_dft_##family, FftwPlan& plan, Int rank, Ints n, In* in, Out* out, Int flags) {    \
    plan = X(plan_dft_##family)(rank, reversed(rank, n).data(), in, out, flags);                        \
  }                                                                                                     \
  BIGFFT_FORTRAN(plan_dft_##family##_1d, FftwPlan& plan, Int n, In* in, Out* out, Int flags) {          \
    plan = X(plan_dft_##family##_1d)(n, in, out, flags);                                                \
  }                                                                                                     \
  BIGFFT_FORTRAN(plan_dft_##family##_2d, FftwPlan& plan, Int nx, Int ny, In* in, Out* out, Int flags) { \
    plan = X(plan_dft_##family##_2d)(ny, nx, in, out, flags);                                           \
  }                                                                                                     \
  BIGFFT_FORTRAN(plan_dft_##family##_3d, FftwPlan& plan, Int nx, Int ny, Int nz, In* in, Out* out,      \
                 Int flags) {                                                                           \
    plan = X(plan_dft_##family##_3d)(nz, ny, nx, in, out, flags);                                       \
  }                                                                                                     \
  BIGFFT_FORTRAN(plan_many_dft_##family, BIGFFT_MANY_PARAMETERS(In, Out), Int flags) {                  \
    plan = X(plan_many_dft_##family)(BIGFFT_MANY_ARGUMENTS, flags);                                     \
  }                                                                                                     \
  BIGFFT_FORTRAN(plan_guru_dft_##family, BIGFFT_GURU_PARAMETERS, In* in, Out* out, Int flags) {         \
    plan = X(plan_guru_dft_##family)(BIGFFT_GURU_ARGUMENTS, in, out, flags);                            \
  }
// NOLINTEND(bugprone-macro-parentheses)
BIGFFT_FORTRAN_REAL_PLANNERS(r2c, Real, Complex)
BIGFFT_FORTRAN_REAL_PLANNERS(c2r, Complex, Real)

BIGFFT_FORTRAN(plan_r2r, FftwPlan& plan, Int rank, Ints n, Real* in, Real* out, Ints kinds, Int flags) {
  plan = X(plan_r2r)(rank, reversed(rank, n).data(), in, out, reversed<RealKind>(rank, kinds).data(), flags);
}
BIGFFT_FORTRAN(plan_r2r_1d, FftwPlan& plan, Int n, Real* in, Real* out, Int kind, Int flags) {
  plan = X(plan_r2r_1d)(n, in, out, RealKind(kind), flags);
}
BIGFFT_FORTRAN(plan_r2r_2d, FftwPlan& plan, Int nx, Int ny, Real* in, Real* out, Int kind_x, Int kind_y,
               Int flags) {
  plan = X(plan_r2r_2d)(ny, nx, in, out, RealKind(kind_y), RealKind(kind_x), flags);
}
BIGFFT_FORTRAN(plan_r2r_3d, FftwPlan& plan, Int nx, Int ny, Int nz, Real* in, Real* out, Int kind_x,
               Int kind_y, Int kind_z, Int flags) {
  plan = X(plan_r2r_3d)(nz, ny, nx, in, out, RealKind(kind_z), RealKind(kind_y), RealKind(kind_x), flags);
}
BIGFFT_FORTRAN(plan_many_r2r, BIGFFT_MANY_PARAMETERS(Real, Real), Ints kinds, Int flags) {
  plan = X(plan_many_r2r)(BIGFFT_MANY_ARGUMENTS, reversed<RealKind>(rank, kinds).data(), flags);
}
/// FFTW reverses the kinds here, although it leaves the dimensions in their order.
BIGFFT_FORTRAN(plan_guru_r2r, BIGFFT_GURU_PARAMETERS, Real* in, Real* out, Ints kinds, Int flags) {
  plan = X(plan_guru_r2r)(BIGFFT_GURU_ARGUMENTS, in, out, reversed<RealKind>(rank, kinds).data(), flags);
}

BIGFFT_FORTRAN(plan_guru_split_dft, BIGFFT_GURU_PARAMETERS, Real* ri, Real* ii, Real* ro, Real* io,
               Int flags) {
  plan = X(plan_guru_split_dft)(BIGFFT_GURU_ARGUMENTS, ri, ii, ro, io, flags);
}
BIGFFT_FORTRAN(plan_guru_split_dft_r2c, BIGFFT_GURU_PARAMETERS, Real* in, Real* ro, Real* io, Int flags) {
  plan = X(plan_guru_split_dft_r2c)(BIGFFT_GURU_ARGUMENTS, in, ro, io, flags);
}
BIGFFT_FORTRAN(plan_guru_split_dft_c2r, BIGFFT_GURU_PARAMETERS, Real* ri, Real* ii, Real* out, Int flags) {
  plan = X(plan_guru_split_dft_c2r)(BIGFFT_GURU_ARGUMENTS, ri, ii, out, flags);
}

BIGFFT_FORTRAN(execute, FftwPlan& plan) { X(execute)(plan); }
BIGFFT_FORTRAN(execute_dft, FftwPlan& plan, Complex* in, Complex* out) { X(execute_dft)(plan, in, out); }
BIGFFT_FORTRAN(execute_dft_r2c, FftwPlan& plan, Real* in, Complex* out) { X(execute_dft_r2c)(plan, in, out); }
BIGFFT_FORTRAN(execute_dft_c2r, FftwPlan& plan, Complex* in, Real* out) { X(execute_dft_c2r)(plan, in, out); }
BIGFFT_FORTRAN(execute_r2r, FftwPlan& plan, Real* in, Real* out) { X(execute_r2r)(plan, in, out); }
BIGFFT_FORTRAN(execute_split_dft, FftwPlan& plan, Real* ri, Real* ii, Real* ro, Real* io) {
  X(execute_split_dft)(plan, ri, ii, ro, io);
}
BIGFFT_FORTRAN(execute_split_dft_r2c, FftwPlan& plan, Real* in, Real* ro, Real* io) {
  X(execute_split_dft_r2c)(plan, in, ro, io);
}
BIGFFT_FORTRAN(execute_split_dft_c2r, FftwPlan& plan, Real* ri, Real* ii, Real* out) {
  X(execute_split_dft_c2r)(plan, ri, ii, out);
}

BIGFFT_FORTRAN(destroy_plan, FftwPlan& plan) { X(destroy_plan)(plan); }
BIGFFT_FORTRAN(cleanup, void) { X(cleanup)(); }
}
#pragma GCC visibility pop
