#include "calls.hpp"

#include <optional>
#include <thread>

namespace bigfft::python {
namespace {

// The GIL guards these two.
int all_calls = 0;
std::optional<std::thread::id> exiting_thread;

thread_local int own_calls = 0;
thread_local int own_callbacks = 0;

}  // namespace

Counted::Counted() {
  ++all_calls;
  ++own_calls;
}

Counted::~Counted() {
  --all_calls;
  --own_calls;
}

bool is_dismissed() { return exiting_thread && *exiting_thread != std::this_thread::get_id(); }

void leave_if_dismissed() {
  if (!is_dismissed()) return;
  PyErr_SetNone(PyExc_SystemExit);
  throw nanobind::python_error();
}

Callback::Callback() { ++own_callbacks; }
Callback::~Callback() { --own_callbacks; }

void bind_calls(nanobind::module_& module) {
  module.def("is_calling_back", [] { return own_callbacks > 0; });
  module.def("dismiss_other_threads", [] { exiting_thread = std::this_thread::get_id(); });
  module.def("calls_of_other_threads", [] { return all_calls - own_calls; });
  module.def("forget_other_threads", [] {
    all_calls = own_calls;
    exiting_thread.reset();
  });
}

}  // namespace bigfft::python
