#include "files/overflow.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include <bigfft/errors.hpp>

namespace bigfft::detail {
namespace {

/// Adding 1 to an exponent carries into the sign only if it is all ones. With no branch, this vectorises.
template <class Real>
bool all_finite(const void* values, Index count) {
  using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  constexpr auto exponent = std::bit_cast<Bits>(std::numeric_limits<Real>::infinity());
  constexpr auto one = std::bit_cast<Bits>(std::numeric_limits<Real>::min());
  Bits carried = 0;
  const auto add = [&](Index i) {
    Bits bits = 0;
    std::memcpy(&bits, static_cast<const Real*>(values) + i, sizeof bits);
    carried |= (bits & exponent) + one;
  };
  // Memory delivers several streams faster than one.
  constexpr Index streams = 8;
  const Index length = count / streams;
  for (Index i = 0; i < length; ++i) {
#pragma GCC unroll 8
    for (Index stream = 0; stream < streams; ++stream) add(stream * length + i);
  }
  for (Index i = streams * length; i < count; ++i) add(i);
  return carried >> (8 * sizeof(Bits) - 1) == 0;
}

template <class Real>
bool none_infinite(const void* values, Index count) {
  return std::ranges::none_of(std::span(static_cast<const Real*>(values), count),
                              [](Real value) { return std::isinf(value); });
}

}  // namespace

std::string overflow_text(const Job& job) {
  const char* other_cause = std::ranges::any_of(job.steps, [](const Step& step) { return step.as<Map>(); })
                                ? ", or the operator gave NaN or infinity"
                                : "";
  return is_double(job.input_array().type)
             ? fmt::format("the result overflows even with `precision` double{}; scale the input down",
                           other_cause)
             : fmt::format("the result overflows single precision{}; use `precision` double", other_cause);
}

std::string undefined_text(const Array& output) {
  return fmt::format(
      "the output '{}' is not finite everywhere; guard a division by 0, or the log or root of a negative "
      "value, "
      "with where(){}",
      output.name, is_double(output.type) ? "" : ", or use `precision` double if it overflows");
}

void FiniteSink::write(const Pieces& pieces) {
  for (const View& piece : pieces) {
    if (is_integer(piece.type)) {
      if (sink_.rounding().value().misfits->not_finite > 0) throw InvalidArgument(complaint_);
      continue;
    }
    const LoopNest nest = contiguous_runs(piece, piece);
    const Index count = nest.loops[0].count * (is_complex(piece.type) ? 2 : 1);
    const auto scan = with_precision(
        piece.type, [&]<class Real>(Real) { return has_holes_ ? &none_infinite<Real> : &all_finite<Real>; });
    nest.for_each_outside(1, [&](Index offset, Index /*same*/) {
      if (!scan(piece.data + offset, count)) throw InvalidArgument(complaint_);
    });
  }
  sink_.write(pieces);
}

void require_finite(const Results& results, const Job& job) {
  for (const Result& result : results) {
    const auto* list = std::get_if<std::vector<double>>(&result.value);
    if (list != nullptr && !all_finite<double>(list->data(), std::ssize(*list)))
      throw InvalidArgument(overflow_text(job));
  }
}

}  // namespace bigfft::detail
