#pragma once

#include "files/open/main_input.hpp"
#include "operations/description.hpp"

namespace bigfft::detail {

/// The batch axis that the file labels as channels or colours, or else its only one with no label.
std::optional<int> channel_axis_of(const MainInput& input);

/// The small array of a parameter such as `kernel` or `psf`. Refusals are InvalidArgument.
class KernelFile {
 public:
  /// If the job is built from its values, it reads them now. There may then be a kernel for each channel: in
  /// files with commas between their names, or along an axis of one file. `source` is as the user gave it.
  KernelFile(const Setter& parameter, const FileArray& source, const MainInput& input,
             std::vector<std::string>& warnings);

  /// The first channel's.
  const ChosenArray& array() const { return kernels_[0].array; }
  /// For a field of this type.
  Operand operand(Type field_type) const;
  /// Adds what a recipe needs beside that.
  void describe_in(Subject& subject) const;
  /// If it is read whole: what the job made of its values, in place of the files.
  std::unique_ptr<InputArray> stand_in(const Array& made);
  bool is_read_whole() const { return kernels_[0].file != nullptr; }

 private:
  struct Kernel {
    Kernel(const Setter& parameter, const ArrayQuery& query, const MainInput& input, Index most_values,
           std::vector<std::string>& warnings);

    ChosenArray array;
    Shape shape;  ///< Along the field's axes, or along its transformed ones.
    std::unique_ptr<InputArray> file;
    std::vector<double> values;
    std::vector<double> steps;
  };

  std::vector<Kernel> kernels_;
  std::optional<int> channel_axis_;
};

}  // namespace bigfft::detail
