#include "expr/block_loops.hpp"

#include <utility>

#include "expr/elementary.hpp"
#include "expr/reduction.hpp"

namespace bigfft::detail::expr {
namespace {

/// The fastest build of a function that this CPU can run.
template <auto function>
struct Fastest;

template <class... Arguments, void (*function)(Arguments...)>
struct Fastest<function> {
#ifdef __x86_64__
  [[gnu::target("avx2"), gnu::flatten]] static void with_avx2(Arguments... arguments) {
    function(arguments...);
  }
  static auto get() { return __builtin_cpu_supports("avx2") ? with_avx2 : function; }
#else
  static auto get() { return function; }
#endif
};

/// Whether `quick` is right for these operands. If not, `careful` is.
template <Op op, class Real>
bool is_ordinary(Real a, Real b) {
  if constexpr (op == Op::log) return elementary::suits_log(a);
  if constexpr (op == Op::sin || op == Op::cos) return elementary::suits_sine(a);
  if constexpr (op == Op::hypot && std::is_same_v<Real, double>) {
    const double size = std::fabs(a) + std::fabs(b);
    return static_cast<bool>(int{size == 0} | (int{size > 1e-145} & int{size < 1e145}));
  }
  return true;
}

template <Op op>
double careful(double a, double b) {
  if constexpr (op == Op::log) return std::log(a);
  if constexpr (op == Op::sin) return std::sin(a);
  if constexpr (op == Op::cos) return std::cos(a);
  return std::hypot(a, b);
}

template <Op op, class Real>
Real quick(Real a, Real b, Real c) {
  if constexpr (op == Op::negate) return -a;
  if constexpr (op == Op::abs) return std::fabs(a);
  if constexpr (op == Op::sqrt) return std::sqrt(a);
  if constexpr (op == Op::exp) return static_cast<Real>(elementary::exp(a));
  if constexpr (op == Op::log) return static_cast<Real>(elementary::log(a));
  if constexpr (op == Op::log10) return std::log10(a);
  if constexpr (op == Op::sin) return static_cast<Real>(elementary::sine(a, 0));
  if constexpr (op == Op::cos) return static_cast<Real>(elementary::sine(a, 1));
  if constexpr (op == Op::tanh) return std::tanh(a);
  if constexpr (op == Op::erf) return std::erf(a);
  if constexpr (op == Op::add) return a + b;
  if constexpr (op == Op::subtract) return a - b;
  if constexpr (op == Op::multiply) return a * b;
  if constexpr (op == Op::divide) return a / b;
  if constexpr (op == Op::power) return std::pow(a, b);
  if constexpr (op == Op::hypot) return static_cast<Real>(std::sqrt(double{a} * a + double{b} * b));
  if constexpr (op == Op::atan2) return std::atan2(a, b);
  if constexpr (op == Op::minimum) return std::isnan(a) ? a : a < b ? a : b;
  if constexpr (op == Op::maximum) return std::isnan(a) ? a : a > b ? a : b;
  if constexpr (op == Op::less) return a < b ? 1 : 0;
  if constexpr (op == Op::less_equal) return a <= b ? 1 : 0;
  if constexpr (op == Op::equal) return a == b ? 1 : 0;
  if constexpr (op == Op::noise) return static_cast<Real>(elementary::noise(a, b));
  if constexpr (op == Op::select) return a != 0 ? b : c;
  return a;
}

template <Op op, class Real>
void run_block(void* __restrict to, const void* first, const void* second, const void* third,
               const void* /*fourth*/, Index count) {
  using Other = std::conditional_t<std::is_same_v<Real, float>, double, float>;
  using Operand = std::conditional_t<op == Op::convert, Other, Real>;
  auto* result = static_cast<Real*>(to);
  const auto* a = static_cast<const Operand*>(first);
  const auto* b = static_cast<const Operand*>(operand_count(op) > 1 ? second : first);
  const auto* c = static_cast<const Operand*>(operand_count(op) > 2 ? third : first);
  Index unusual = 0;
#pragma GCC unroll 2
  for (Index i = 0; i < count; ++i) {
    result[i] = static_cast<Real>(quick<op>(a[i], b[i], c[i]));
    unusual |= is_ordinary<op>(a[i], b[i]) ? 0 : 1;
  }
  for (Index i = 0; unusual != 0 && i < count; ++i) {
    if (!is_ordinary<op>(a[i], b[i])) result[i] = static_cast<Real>(careful<op>(a[i], b[i]));
  }
}

template <Op comparison, class Real>
void choose_in_block(void* __restrict to, const void* a, const void* b, const void* c, const void* d,
                     Index count) {
  const auto at = [](const void* block, Index i) { return static_cast<const Real*>(block)[i]; };
#pragma GCC unroll 2
  for (Index i = 0; i < count; ++i) {
    const Real x = at(a, i);
    const Real y = at(b, i);
    const Real chosen = at(c, i);
    const Real otherwise = at(d, i);
    static_cast<Real*>(to)[i] = (comparison == Op::less    ? x < y
                                 : comparison == Op::equal ? x == y
                                                           : x <= y)
                                    ? chosen
                                    : otherwise;
  }
}

template <Factor factor, class Real>
void multiply_rows(const BlockRows& to, const BlockRows& from, const BlockRows& factors) {
  using Gain = std::conditional_t<factor == Factor::double_precision, double, Real>;
  const Index count = to.columns;
  for (Index row = 0; row < to.rows; ++row) {
    auto* result = reinterpret_cast<Real*>(to.data + row * to.row_stride);
    const auto* a = reinterpret_cast<const Real*>(from.data + row * from.row_stride);
    const auto* b = reinterpret_cast<const Gain*>(factors.data + row * factors.row_stride);
#pragma omp simd
    for (Index i = 0; i < count; ++i) {
      const Real real = a[2 * i];
      const Real imaginary = a[2 * i + 1];
      if constexpr (factor < Factor::complex) {
        result[2 * i] = static_cast<Real>(real * b[i]);
        result[2 * i + 1] = static_cast<Real>(imaginary * b[i]);
      } else {
        const Real x = b[2 * i];
        const Real y = factor == Factor::conjugate ? -b[2 * i + 1] : b[2 * i + 1];
        result[2 * i] = real * x - imaginary * y;
        result[2 * i + 1] = real * y + imaginary * x;
      }
    }
  }
}

template <class Real, std::size_t... offsets>
auto all_loops(std::index_sequence<offsets...> /*from convert*/) {
  return std::array{
      Fastest<run_block<static_cast<Op>(static_cast<int>(Op::convert) + offsets), Real>>::get()...};
}

template <class Real, bool stores>
void transfer_row(std::byte* __restrict row, Index stride, Index count, Real* __restrict real,
                  Real* __restrict imaginary) {
  const auto transfer = [](Real& in_array, Real& in_block) {
    stores ? in_array = in_block : in_block = in_array;
  };
  auto* packed = reinterpret_cast<Real*>(row);
  if (imaginary == nullptr && stride == sizeof(Real)) {
    for (Index i = 0; i < count; ++i) transfer(packed[i], real[i]);
  } else if (imaginary == nullptr && stride == 0) {
    for (Index i = 0; i < count; ++i) transfer(packed[0], real[i]);
  } else if (imaginary != nullptr && stride == 2 * sizeof(Real)) {
    for (Index i = 0; i < count; ++i) {
      transfer(packed[2 * i], real[i]);
      transfer(packed[2 * i + 1], imaginary[i]);
    }
  } else {
    for (Index i = 0; i < count; ++i) {
      auto* parts = reinterpret_cast<Real*>(row + i * stride);
      transfer(parts[0], real[i]);
      if (imaginary != nullptr) transfer(parts[1], imaginary[i]);
    }
  }
}

template <class Real, bool stores>
void transfer_rows(const BlockRows& block, void* real, void* imaginary) {
  const auto [data, row_stride, stride, rows, columns] = block;
  for (Index row = 0; row < rows; ++row) {
    transfer_row<Real, stores>(
        data + row * row_stride, stride, columns, static_cast<Real*>(real) + row * columns,
        imaginary != nullptr ? static_cast<Real*>(imaginary) + row * columns : nullptr);
  }
}

void add_in_lanes(const double* values, Index count, double& total, double& error) {
  constexpr Index lanes = 16;
  std::array<double, lanes> totals{};
  std::array<double, lanes> errors{};
  const Index whole = count / lanes * lanes;
  for (Index at = 0; at < whole; at += lanes) {
#pragma GCC unroll 1
    for (Index lane = 0; lane < lanes; ++lane) {
      errors[lane] += rounding_error(totals[lane], values[at + lane]);
      totals[lane] += values[at + lane];
    }
  }
  const auto add = [&](double value, double lost) {
    error += rounding_error(total, value) + lost;
    total += value;
  };
  for (Index lane = 0; lane < lanes; ++lane) add(totals[lane], errors[lane]);
  for (Index at = whole; at < count; ++at) add(values[at], 0);
}

}  // namespace

BlockLoop block_loop(Op op, bool is_double) {
  constexpr auto first = static_cast<std::size_t>(Op::convert);
  constexpr auto offsets = std::make_index_sequence<static_cast<std::size_t>(Op::select) + 1 - first>();
  static const std::array loops{all_loops<float>(offsets), all_loops<double>(offsets)};
  return loops[is_double ? 1 : 0].at(static_cast<std::size_t>(op) - first);
}

BlockLoop choosing_loop(Op comparison, bool is_double) {
  return with_precision(is_double ? Type::float64 : Type::float32, [&]<class Real>(Real) -> BlockLoop {
    if (comparison == Op::less) return Fastest<choose_in_block<Op::less, Real>>::get();
    if (comparison == Op::equal) return Fastest<choose_in_block<Op::equal, Real>>::get();
    return Fastest<choose_in_block<Op::less_equal, Real>>::get();
  });
}

ProductLoop product_loop(Factor factor, bool is_double) {
  return with_precision(is_double ? Type::float64 : Type::float32, [&]<class Real>(Real) -> ProductLoop {
    return std::array{Fastest<multiply_rows<Factor::same_precision, Real>>::get(),
                      Fastest<multiply_rows<Factor::double_precision, Real>>::get(),
                      Fastest<multiply_rows<Factor::complex, Real>>::get(),
                      Fastest<multiply_rows<Factor::conjugate, Real>>::get()}[static_cast<int>(factor)];
  });
}

double apply_to_numbers(Op op, const std::array<double, 3>& operands) {
  double result = 0;
  block_loop(op, true)(&result, operands.data(), &operands[1], &operands[2], nullptr, 1);
  return result;
}

TransferLoop load_loop(bool is_double) {
  return is_double ? Fastest<transfer_rows<double, false>>::get()
                   : Fastest<transfer_rows<float, false>>::get();
}

TransferLoop store_loop(bool is_double) {
  return is_double ? Fastest<transfer_rows<double, true>>::get() : Fastest<transfer_rows<float, true>>::get();
}

void add_block(const double* values, Index count, double& total, double& error) {
  Fastest<add_in_lanes>::get()(values, count, total, error);
}

}  // namespace bigfft::detail::expr
