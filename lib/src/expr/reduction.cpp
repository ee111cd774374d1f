#include "expr/reduction.hpp"

#include <fmt/format.h>

namespace bigfft::detail::expr {

Index Reduction::sums() const {
  if (kind == Kind::highest) return 2;
  if (kind == Kind::peak) return 3;
  return counts_at() + (kind == Kind::bins ? bins : 0);
}

void Reduction::merge(double* sums, const double* part) const {
  if (kind == Kind::highest) {
    if (part[1] != 0 && (sums[1] == 0 || part[0] > sums[0] || std::isnan(part[0]))) sums[0] = part[0];
    sums[1] = std::fmax(sums[1], part[1]);
  } else if (kind == Kind::peak) {
    if (part[1] == 0) return;
    if (sums[1] == 0) sums[0] = sums[2] = -HUGE_VAL;
    sums[2] = std::fmax(std::fmax(sums[2], part[2]), std::fmin(sums[0], part[0]));
    if (!(sums[1] == 0 || part[0] > sums[0] || (part[0] == sums[0] && part[1] < sums[1]))) return;
    sums[0] = part[0];
    sums[1] = part[1];
  } else {
    const Index totals = errors_at();
    for (Index at = 0; at < totals; ++at) {
      double& error = sums[totals + at];
      const double total = sums[at] + part[at];
      error += part[totals + at] + rounding_error(sums[at], part[at]);
      sums[at] = total + error;
      error = rounding_error(total, error);
    }
    for (Index at = counts_at(), end = this->sums(); at < end; ++at) sums[at] += part[at];
  }
}

std::string Reduction::text() const {
  return fmt::format("kind {} of {} in {} bins, edges {}", static_cast<int>(kind), formula.text(), bins,
                     edges.text());
}

}  // namespace bigfft::detail::expr
