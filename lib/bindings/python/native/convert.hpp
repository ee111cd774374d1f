#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <initializer_list>
#include <string>

#include <bigfft/bigfft.hpp>

#include "calls.hpp"

/// Between the library's structs and the dataclasses of `_jobs.py` and `_results.py`, whose members have the
/// same names.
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

/// The enumerator whose place in `choices` is `given`.
template <class Enum>
Enum named(const std::string& given, const char* name, std::initializer_list<const char*> choices) {
  const auto found = std::find(choices.begin(), choices.end(), given);
  if (found != choices.end()) return static_cast<Enum>(found - choices.begin());
  std::string message = std::string(name) + " is '" + given + "', but must be one of:";
  for (const char* choice : choices) message.append(" ").append(choice);
  throw InvalidArgument(message);
}

template <class Enum>
Enum choose(nb::handle from, const char* name, std::initializer_list<const char*> choices) {
  return named<Enum>(get<std::string>(from, name), name, choices);
}

/// Whether the object is of the class with this name in `_jobs.py`.
bool is_a(nb::handle object, const char* name);
/// The class with this name in `_results.py`.
nb::object result_class(const char* name);

Type type_in(nb::handle from, const char* name);
Norm norm_in(nb::handle from);
Boundary boundary_in(nb::handle from);
std::vector<Kind> kinds_in(nb::handle from);
Window window_in(nb::handle from);
Options to_options(nb::handle options);
Problem to_problem(nb::handle problem);
Sequence to_sequence(nb::handle sequence);
Field to_field(nb::handle field);
Filter to_filter(nb::handle filter);
Poisson to_poisson(nb::handle poisson);
/// These three borrow their argument, and what they return may be used without the GIL.
Resampling to_resampling(nb::handle resampling);
Operator to_operator(nb::handle operation);
Operation to_operation(nb::handle operation);
Monitor to_monitor(nb::handle progress);

const char* name_of(Type type);
const char* name_of(Backend backend);
nb::object to_python(const SpectralTile& tile);
nb::object to_python(const Memory& memory);
nb::object to_python(const Report& report);
nb::object to_python(const Peak& peak);
nb::object to_python(const PowerSpectrum& spectrum);

inline void* to_address(std::uintptr_t number) {
  return reinterpret_cast<void*>(number);  // NOLINT(performance-no-int-to-ptr)
}

template <class T>
nb::tuple to_tuple(const std::vector<T>& values) {
  return nb::tuple(nb::cast(values));
}

template <class Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release released;
  return work();
}

void bind_plans(nb::module_& module);
void bind_files(nb::module_& module);

}  // namespace bigfft::python
