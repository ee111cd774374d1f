#include "convert.hpp"

#include <algorithm>
#include <memory>

#include "execution/gpu_choice.hpp"

namespace bigfft::c {
namespace {

/// With a zero after the values, which ends a name.
template <class T, class Values>
T* new_list(const Values& values) {
  T* copy = new T[values.size() + 1]();
  std::copy(values.begin(), values.end(), copy);
  return copy;
}

template <class Value>
void append(std::vector<double>& values, const Value& value, bigfft_result& result) {
  if constexpr (std::is_arithmetic_v<Value>) {
    values.push_back(static_cast<double>(value));
  } else if constexpr (std::is_same_v<Value, std::complex<double>>) {
    values.insert(values.end(), {value.real(), value.imag()});
    result.is_complex = true;
  } else {
    for (const auto& item : value) append(values, item, result);
  }
}

bigfft_result* new_results(const Results& results) {
  std::unique_ptr<bigfft_result, decltype(&bigfft_results_free)> all(new bigfft_result[results.size() + 1](),
                                                                     bigfft_results_free);
  bigfft_result* next = all.get();
  for (const Result& result : results) {
    std::vector<double> values;
    std::visit([&](const auto& value) { append(values, value, *next); }, result.value);
    next->name = new_list<char>(result.name);
    next->values = new_list<double>(values);
    next->count = std::ssize(values);
    next->per_axis = result.per_axis;
    next->rows = result.rows;
    ++next;
  }
  return all.release();
}

}  // namespace

void check_count(int count, const char* name) {
  if (count < 0 || count > BIGFFT_MAX_RANK) {
    throw InvalidArgument(std::string(name) + " is said to have " + std::to_string(count) +
                          " values, but arrays have 1 to 8 axes");
  }
}

Type to_type(bigfft_type type, const char* name) {
  return enumerator(std::max(type, 0) - BIGFFT_FLOAT32, Type::complex128, name);
}

Options to_options(const bigfft_options* options) {
  const bigfft_options given = or_default(options);
  Options converted{.backend = enumerator(given.backend, Backend::cpu, "backend"),
                    .gpu = optional(given.gpu),
                    .threads = given.threads,
                    .device_memory = given.device_memory,
                    .host_memory = given.host_memory,
                    .scratch = given.scratch == nullptr ? "" : given.scratch};
  if (given.gpus != nullptr && *given.gpus != 0) detail::name_gpus(converted, given.gpus);
  return converted;
}

Grid to_grid(const bigfft_field* field) {
  const bigfft_field& given = required(field, "field");
  const int count = given.axis_count > 0 ? given.axis_count : given.rank;
  std::vector<Kind> kinds;
  for (const int kind : optional_list(given.kinds, count, "kinds"))
    kinds.push_back(enumerator(kind, Kind::dst4, "one of kinds"));
  return {.shape = list(given.shape, given.rank, "shape"),
          .type = to_type(given.type, "type"),
          .axes = list(given.axes, given.axis_count, "axes"),
          .on_device = given.on_device,
          .kinds = kinds,
          .modes = optional_list(given.modes, count, "modes")};
}

Shape strides_of(const bigfft_field* field) { return optional_list(field->strides, field->rank, "strides"); }

Monitor to_monitor(const bigfft_monitor* monitor) {
  const bigfft_monitor given = or_default(monitor);
  if (given.function == nullptr) return {};
  return [given](const Progress& now) {
    if (given.function(now.bytes_done, now.bytes_total, given.user) != 0)
      throw Cancelled("the monitor cancelled the run");
  };
}

bigfft_box from(const Box& box) {
  bigfft_box result{};
  std::copy(box.begin.begin(), box.begin.end(), result.begin);
  std::copy(box.end.begin(), box.end.end(), result.end);
  return result;
}

bigfft_memory from(const Memory& memory) {
  return {memory.device_bytes, memory.workspace_bytes, memory.host_bytes, memory.scratch_bytes,
          memory.overhead_bytes};
}

bigfft_report from(const Report& report) {
  bigfft_report result{};
  result.backend = static_cast<int>(report.backend);
  result.ranks = report.ranks;
  result.passes = static_cast<int>(report.passes.size());
  for (const PassReport& pass : report.passes) result.tiles += pass.tiles;
  result.resumed_tiles = report.resumed_tiles;
  result.memory = from(report.memory);
  result.workspace_is_bound = report.workspace_is_bound;
  result.seconds = report.seconds;
  result.error = report.error.value_or(-1);
  describe(report).copy(result.description, sizeof result.description - 1);
  return result;
}

bigfft_array from(const ArrayLayout& layout) {
  bigfft_array array{BIGFFT_FLOAT32 + static_cast<int>(layout.type),
                     static_cast<int>(layout.strides.size()),
                     from(layout.box),
                     {}};
  std::ranges::copy(layout.strides, array.strides);
  return array;
}

void hand_over(const Report& done, bigfft_report* report, bigfft_result** results) {
  if (report != nullptr) *report = from(done);
  if (results != nullptr) *results = new_results(done.results);
}

Report executed(const bigfft_plan* plan, const std::vector<Input>& inputs, const std::vector<Output>& outputs,
                const bigfft_monitor* monitor) {
  Report done = required(plan, "plan").plan.execute(inputs, outputs, to_monitor(monitor));
  if (monitor != nullptr && monitor->on_message != nullptr) {
    for (const std::string& message : done.messages) monitor->on_message(message.c_str(), monitor->user);
  }
  return done;
}

}  // namespace bigfft::c
