#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <bigfft/bigfft.hpp>

#include "calls.hpp"

/// Between the library's structs and the classes of `_jobs.py` and `_results.py`.
namespace bigfft::python {

namespace nb = nanobind;

template <class T>
T get(nb::handle from, const char* name) {
  const nb::object member = from.attr(name);
  T value{};
  if (nb::try_cast(member, value)) return value;
  const std::string shown = nb::repr(member).c_str();
  throw nb::type_error((std::string(name) + " has the wrong type or is out of range: " + shown).c_str());
}

/// The class with this name in `_results.py`.
nb::object result_class(const char* name);

/// Each is a name, a value, and whether that is complex.
Numbers numbers_of(nb::handle given);

Type type_named(const std::string& name);
Type integers_named(const std::string& name);
Type type_in(nb::handle from);
Norm norm_in(nb::handle from);
std::vector<Kind> kinds_in(nb::handle from);
Options to_options(nb::handle options);
/// It borrows the function, and may be used without the GIL.
Monitor to_monitor(nb::handle progress);

inline std::string to_string(const nb::bytes& text) { return {text.c_str(), text.size()}; }
inline void* to_address(std::uintptr_t number) {
  return reinterpret_cast<void*>(number);  // NOLINT(performance-no-int-to-ptr)
}

const char* name_of(Backend backend);
/// With Python's keywords for the parameters that it names.
nb::object to_message(const std::string& message);
nb::object to_python(const SpectralTile& tile);
nb::object to_python(const Memory& memory);
nb::object to_python(const Results& results);
nb::object to_python(const Report& report);
nb::object to_python(const ArrayLayout& array);
nb::object to_python(const Outline& outline);
nb::object to_python(const OperationInfo& operation);

template <class T>
nb::tuple to_tuple(const std::vector<T>& values) {
  nb::list list;
  for (const T& value : values) {
    if constexpr (std::is_arithmetic_v<T>) {
      list.append(value);
    } else if constexpr (std::is_same_v<T, std::string>) {
      list.append(to_message(value));
    } else {
      list.append(to_python(value));
    }
  }
  return nb::tuple(list);
}

template <class Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release released;
  return work();
}

void bind_tasks(nb::module_& module);
void bind_plans(nb::module_& module);
void bind_recycling(nb::module_& module);
void bind_files(nb::module_& module);
void bind_labels(nb::module_& module);

}  // namespace bigfft::python
