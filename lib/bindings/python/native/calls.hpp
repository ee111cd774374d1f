#pragma once

#include <nanobind/nanobind.h>

/// Which threads are inside the module. Python ends a daemon thread that takes the GIL during finalisation by
/// unwinding it, which aborts in C++ frames, so all must have left by then.
namespace bigfft::python {

/// Counts as a call in progress. Made and destroyed with the GIL held.
class Counted {
 public:
  Counted();
  ~Counted();
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
};

/// Whether another thread has begun to end the interpreter. Needs the GIL.
bool is_dismissed();
/// Raises SystemExit, which ends a thread silently, if this one is dismissed.
void leave_if_dismissed();

struct Admitted : Counted {
  Admitted() { leave_if_dismissed(); }
};
/// For every function that releases the GIL or runs Python code.
using Guard = nanobind::call_guard<Admitted>;

/// Holds the GIL while a job runs the caller's code, on any thread.
class Callback {
 public:
  Callback();
  ~Callback();

 private:
  nanobind::gil_scoped_acquire held_;
};

void bind_calls(nanobind::module_& module);

}  // namespace bigfft::python
