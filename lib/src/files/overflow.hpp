#pragma once

#include "job/job.hpp"
#include "stores/store.hpp"

// Inputs are checked as they are read, so a result that is not finite has overflowed.
namespace bigfft::detail {

/// Passes tiles on to another sink. Throws InvalidArgument for one that holds an infinity, or a NaN
/// unless that stands for a hole.
class FiniteSink : public Sink {
 public:
  FiniteSink(Sink& sink, std::string complaint, bool has_holes = false)
      : sink_(sink), complaint_(std::move(complaint)), has_holes_(has_holes) {}

  Pieces prepare(const View& buffer) override { return sink_.prepare(buffer); }
  void write(const Pieces& pieces) override;
  /// An engine that rounds cannot tell a hole from an overflow.
  std::optional<Rounding> rounding() override { return has_holes_ ? std::nullopt : sink_.rounding(); }

 private:
  Sink& sink_;
  std::string complaint_;
  bool has_holes_;
};

std::string overflow_text(const Job& job);
/// For the output of the user's own formulas, which can also have no value.
std::string undefined_text(const Array& output);

void require_finite(const Results& results, const Job& job);

}  // namespace bigfft::detail
