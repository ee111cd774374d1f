#pragma once

#include "files/open/chosen_array.hpp"

namespace bigfft::detail {

/// One of a program's inputs, in a file or a store. Refusals are InvalidArgument.
struct NamedInput {
  FileArray source{};
  std::optional<ChosenArray> array{};  ///< Unless it is a store.
  bool gives_shape = false;            ///< The program reads it, or reads no input at all.
  bool is_stack = false;
  Index layers = 0;
  int layer_axis = 0;      ///< Of `array`.
  AxisSet added_axes = 0;  ///< Those of length 1 that `shape` has and the array has not.
  /// Of one layer, like the two below.
  Shape shape{};
  formats::Metadata metadata{};
  std::optional<formats::SpectrumAttributes> spectrum{};
  std::string metadata_fault{};
  Type type{};  ///< What it would be read as alone.
  bool is_spectrum = false;

  bool has_labels() const { return array || !source.labels.empty(); }
  std::string label() const { return array ? array->label() : source.parameter; }
  /// "u = /data in flow.h5 (3x64x64x64 float32)"
  std::string summary() const;
  /// The shape of the field that it is, or that it is known to be the spectrum of. Otherwise empty.
  Shape field_shape() const { return spectrum ? spectrum->field_shape : is_spectrum ? Shape() : shape; }
};

/// In the order of `sources`, and then those that the program only declares. Fields get one number of axes:
/// by their names as in xarray, or else as in NumPy.
std::vector<NamedInput> open_named_inputs(const FileJob& job, const std::vector<FileArray>& sources,
                                          const bigfft::Program& program, std::vector<std::string>& warnings);

}  // namespace bigfft::detail
