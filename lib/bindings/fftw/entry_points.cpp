// FFTW's functions that make, execute or destroy a plan, in both precisions. The others need no stand-in.
#include <dlfcn.h>

#include <algorithm>

#include "server.hpp"

#pragma GCC visibility push(default)
#include <fftw3.h>
#pragma GCC visibility pop

namespace bigfft::fftw {
namespace {

/// What all planners are told, besides the lengths and strides.
struct Arguments {
  Family family;
  int rank = 0;
  void* input = nullptr;
  void* output = nullptr;
  unsigned flags = 0;
  int sign = 0;
  const fftw_r2r_kind* kinds = nullptr;
};

template <class Make, class LayOut>
auto make_plan(Precision precision, const void* caller, const Make& make, const Arguments& given,
               const LayOut& lay_out) {
  if (is_from_bigfft(caller)) return make();
  const auto lock = planner_lock(precision);
  const auto plan = make();
  // A program that looks FFTW's functions up by name may have destroyed an earlier plan at this address.
  withdraw(plan);
  if (plan == nullptr || given.rank < 2 || given.rank > 3) return plan;
  offer(plan, given.input, given.output, [&] {
    Request request{given.family, precision, given.input == given.output, given.flags, given.sign};
    if (given.kinds != nullptr) request.kinds.assign(given.kinds, given.kinds + given.rank);
    lay_out(request);
    return request;
  });
  return plan;
}

auto advanced(int rank, const int* lengths, int count, Request::Embedding input, Request::Embedding output) {
  return [=](Request& request) { request.set_advanced(rank, lengths, count, input, output); };
}

template <class Iodim>
auto guru(int rank, const Iodim* dims, int batch_rank, const Iodim* batch_dims) {
  return [=](Request& request) { request.set_guru(rank, dims, batch_rank, batch_dims); };
}

/// Fortran lists the fastest axis first.
template <class Value = int>
std::vector<Value> reversed(int rank, const int* values) {
  std::vector<Value> list;
  for (int i = rank - 1; i >= 0; --i) list.push_back(static_cast<Value>(values[i]));
  return list;
}

std::vector<fftw_iodim> iodims(int rank, const int* lengths, const int* in_strides, const int* out_strides) {
  std::vector<fftw_iodim> dims(std::max(rank, 0));
  for (int i = 0; i < rank; ++i) dims[i] = {lengths[i], in_strides[i], out_strides[i]};
  return dims;
}

}  // namespace

#define BIGFFT_QUOTED(name) #name
#define BIGFFT_NAME_OF(name) BIGFFT_QUOTED(name)
/// The function that this name would stand for without this library.
#define BIGFFT_NEXT(name)                                                                  \
  [] {                                                                                     \
    static auto* const next =                                                              \
        reinterpret_cast<decltype(::X(name))*>(dlsym(RTLD_NEXT, BIGFFT_NAME_OF(X(name)))); \
    return next;                                                                           \
  }()
#define BIGFFT_CALLER __builtin_return_address(0)

namespace in_single {
using Real = float;
constexpr Precision precision = Precision::float32;
#define X(name) fftwf_##name
#define BIGFFT_FORTRAN_NAME(name) sfftw_##name
#include "c_interface.hpp"
#include "fortran_interface.hpp"
#undef BIGFFT_FORTRAN_NAME
#undef X
}  // namespace in_single

namespace in_double {
using Real = double;
constexpr Precision precision = Precision::float64;
#define X(name) fftw_##name
#define BIGFFT_FORTRAN_NAME(name) dfftw_##name
#include "c_interface.hpp"
#include "fortran_interface.hpp"
#undef BIGFFT_FORTRAN_NAME
#undef X
}  // namespace in_double

}  // namespace bigfft::fftw
