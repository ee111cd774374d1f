#include "convert.hpp"

#include <algorithm>

namespace bigfft::c {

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
  return {.backend = enumerator(given.backend, Backend::cpu, "backend"),
          .gpu = optional(given.gpu),
          .threads = given.threads,
          .device_memory = given.device_memory,
          .host_memory = given.host_memory};
}

Grid to_grid(const bigfft_field* field) {
  const bigfft_field& given = required(field, "field");
  const int count = given.axis_count > 0 ? given.axis_count : given.rank;
  return {.shape = list(given.shape, given.rank, "shape"),
          .type = to_type(given.type, "type"),
          .axes = list(given.axes, given.axis_count, "axes"),
          .on_device = given.on_device,
          .kinds = enumerators(optional_list(given.kinds, count, "kinds"), Kind::dst4, "one of kinds"),
          .modes = optional_list(given.modes, count, "modes")};
}

Shape strides_of(const bigfft_field* field) { return optional_list(field->strides, field->rank, "strides"); }

Field to_field(const bigfft_field* field) {
  const Grid grid = to_grid(field);
  if (!grid.kinds.empty() || !grid.modes.empty())
    throw InvalidArgument("a field's kinds and modes are only for a transform or a pipeline");
  return {.shape = grid.shape,
          .type = grid.type,
          .axes = grid.axes,
          .spacing = optional_list(field->spacing, field->axis_count > 0 ? field->axis_count : field->rank,
                                   "spacing"),
          .input_strides = strides_of(field),
          .on_device = grid.on_device};
}

Field to_field(const bigfft_field* field, const bigfft_operation* operation) {
  Field grid = to_field(field);
  grid.output_strides =
      optional_list(required(operation, "operation").output_strides, field->rank, "output_strides");
  if (operation->kind == BIGFFT_OPERATOR)
    grid.whole_axes = list(operation->whole_axes, operation->whole_axis_count, "whole_axes");
  return grid;
}

Problem to_problem(const bigfft_field* field, const bigfft_transform* transform) {
  const Grid grid = to_grid(field);
  const bigfft_transform given = or_default(transform);
  const Shape spectrum_strides = optional_list(given.spectrum_strides, field->rank, "spectrum_strides");
  return {.shape = grid.shape,
          .type = grid.type,
          .axes = grid.axes,
          .direction = given.inverse ? Direction::inverse : Direction::forward,
          .norm = enumerator(given.norm, Norm::forward, "norm"),
          .input_strides = given.inverse ? spectrum_strides : strides_of(field),
          .output_strides = given.inverse ? strides_of(field) : spectrum_strides,
          .resize_from = optional_list(given.resize_from, field->rank, "resize_from"),
          .in_place = given.in_place,
          .overwrite_input = given.overwrite_input,
          .on_device = grid.on_device,
          .kinds = grid.kinds,
          .modes = grid.modes};
}

Operator to_operator(bigfft_tile_function function, void* user) {
  required(function, "function");
  return [function, user](const SpectralTile& tile) {
    const bigfft_array array = from(ArrayLayout{tile.type, tile.box, tile.strides});
    if (function(tile.data, &array, tile.stream, user) != 0)
      throw Cancelled("the operator cancelled the run");
  };
}

Operation to_operation(const bigfft_operation* operation) {
  const bigfft_operation& given = required(operation, "operation");
  switch (given.kind) {
    case BIGFFT_FILTER:
      return to_filter(given);
    case BIGFFT_RESAMPLING:
      return to_resampling(given);
    case BIGFFT_POISSON:
      return to_poisson(given);
    case BIGFFT_CONVOLUTION:
      return Convolution{.kernel = given.kernel,
                         .kernel_shape = list(given.kernel_shape, given.kernel_rank, "kernel_shape"),
                         .kernel_type = to_type(given.kernel_type, "kernel_type"),
                         .boundary = boundary_of(given).value_or(Boundary::zero),
                         .keep_kernel = given.keep_kernel};
    case BIGFFT_DECONVOLUTION: {
      Deconvolution deconvolution{given.kernel, list(given.kernel_shape, given.kernel_rank, "kernel_shape"),
                                  given.iterations, boundary_of(given).value_or(Boundary::reflect)};
      if (given.kernel_type != 0) deconvolution.psf.type = to_type(given.kernel_type, "kernel_type");
      return deconvolution;
    }
    case BIGFFT_OPERATOR:
      return to_operator(given.function, given.user);
    default:
      throw InvalidArgument("kind is not set to one of its BIGFFT_ constants");
  }
}

Monitor to_monitor(const bigfft_monitor* monitor) {
  const bigfft_monitor given = or_default(monitor);
  if (given.function == nullptr) return {};
  return [given](const Progress& now) {
    if (given.function(now.bytes_done, now.bytes_total, given.user) != 0)
      throw Cancelled("the monitor cancelled the run");
  };
}

Field to_uniform_field(const bigfft_field* field) {
  Field grid = to_field(field);
  grid.second_strides = grid.output_strides = grid.input_strides;
  return grid;
}

Shells to_shells(const bigfft_shells* shells) {
  const bigfft_shells given = or_default(shells);
  return {given.bins, enumerator(given.window, Window::hann, "window"), optional(given.max_frequency),
          given.paired};
}

bigfft_peak from(const Peak& peak) {
  bigfft_peak result{static_cast<int>(peak.shift.size()), {}, peak.height, peak.distinct ? 1 : 0};
  std::ranges::copy(peak.shift, result.shift);
  return result;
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

}  // namespace bigfft::c
