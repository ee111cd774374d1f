#pragma once

#include "job/job.hpp"
#include "stores/store.hpp"

// Inputs are checked as they are read, so a result that is not finite has overflowed.
namespace bigfft::detail {

/// Passes tiles on to another sink. Throws InvalidArgument for one that holds a NaN or an infinity.
class FiniteSink : public Sink {
 public:
  FiniteSink(Sink& sink, const Job& job) : sink_(sink), job_(job) {}

  Pieces prepare(const View& buffer) override { return sink_.prepare(buffer); }
  void write(const Pieces& pieces) override;

 private:
  Sink& sink_;
  const Job& job_;
};

void require_finite(const Results& results, const Job& job);

}  // namespace bigfft::detail
