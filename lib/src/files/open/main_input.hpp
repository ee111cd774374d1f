#pragma once

#include "files/open/axes.hpp"
#include "files/open/chosen_array.hpp"

namespace bigfft::detail {

/// A job's first input, which decides its axes and its precision, and gives the outputs their metadata.
/// Refusals are InvalidArgument.
class MainInput {
 public:
  /// Of `options`, it fills in what the job and the file say.
  MainInput(const FileJob& job, const FileArray& source, AxisOptions options,
            std::vector<std::string>& warnings);

  /// Null if a dry run assumes a type, and has no file.
  const ChosenArray* array() const { return array_ ? &*array_ : nullptr; }
  /// Null for raw values.
  const formats::Format* format() const { return format_; }
  const std::string& label() const { return label_; }
  const Shape& stored_shape() const { return shape_; }
  /// Real or complex as it is stored, in the working precision.
  Type type() const { return type_; }

  /// Empty if the file's cannot be read.
  const formats::Metadata& metadata() const { return metadata_; }
  /// For a default that depends on it. If it cannot be read, the refusal asks for `instead`.
  const formats::Metadata& metadata_or(const char* instead) const;

  const AxisOptions& options() const { return options_; }
  bool takes_default_axes() const { return options_.axes.empty() && options_.dims.empty(); }
  /// Settles the axes. `options` may name some that the job does not.
  AxisChoice& choose(const AxisOptions& options);
  const AxisChoice& choice() const { return choice_; }

  /// Refuses a parameter's list that does not have one value, or one for each axis, because of the file's
  /// labels, and one that could follow either `axes` or the array's order.
  void check_list(const std::vector<double>& list, const std::string& parameter) const;
  /// For what would suit the axes but for the file's labels, which a general message would not explain.
  void blame_labels_unless(bool suits, const std::string& what) const;

  /// "/data in volume.h5 (64x64x64 uint16), axes 0,1,2". An assumed array has the type `working`.
  std::string summary(Type working) const;

 private:
  void open(const FileArray& source, std::vector<std::string>& warnings);

  const FileJob& job_;
  AxisOptions options_;
  std::optional<ChosenArray> array_;
  const formats::Format* format_ = nullptr;
  std::string label_ = "an assumed array";
  Shape shape_;
  Type type_{};
  formats::Metadata metadata_;
  std::string metadata_fault_;
  AxisChoice choice_;
  bool chose_default_axes_ = false;
};

constexpr Type type_with(bool complex, bool wide) {
  if (complex) return wide ? Type::complex128 : Type::complex64;
  return wide ? Type::float64 : Type::float32;
}

}  // namespace bigfft::detail
