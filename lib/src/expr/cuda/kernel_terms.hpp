#pragma once

#include "expr/reduction.hpp"

// The CUDA source of a formula's terms and of a reduction, for any kernel that has `parts::basics`.
namespace bigfft::detail::expr {

/// Enough to fill a GPU, and few enough that their sums are soon merged.
constexpr Index reducing_blocks = 1024;

inline const char* cuda_type(const Formula::Term& term) { return term.is_double ? "double" : "float"; }
/// Whether it needs `parts::noise`.
bool has_noise(const Formula& formula);
/// Defines `t<at>` from the earlier terms, from `index`, or from `loaded.real<input>` and
/// `loaded.imaginary<input>`.
std::string term_source(const Formula& formula, int at);

/// Defines `Gatherer`. A block keeps up to `near_totals` totals of bins in shared memory.
std::string gatherer_source(const Reduction& reduction, Index near_totals);
Index gatherer_shared_bytes(const Reduction& reduction, Index near_totals, Index threads);

}  // namespace bigfft::detail::expr
