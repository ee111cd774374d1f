#pragma once

#include "files/open/main_input.hpp"
#include "operations/description.hpp"

namespace bigfft::detail {

/// The small array of a parameter such as `kernel` or `psf`. Refusals are InvalidArgument.
class KernelFile {
 public:
  /// Reads the values now if the job is built from them.
  KernelFile(const Setter& parameter, const FileArray& source, const MainInput& input,
             std::vector<std::string>& warnings);

  const ChosenArray& array() const { return array_; }
  /// For a field of this type.
  Operand operand(Type field_type) const;
  /// Empty unless it is read whole: see `Subject::kernel_steps`.
  const std::vector<double>& steps() const { return steps_; }
  /// If it is read whole: what the job made of its values, in place of the file.
  std::unique_ptr<InputArray> stand_in(const Array& made);
  bool is_read_whole() const { return file_ != nullptr; }

 private:
  ChosenArray array_;
  std::vector<int> axes_;  ///< Those of the file's that stand for the field's, or for its transformed ones.
  std::unique_ptr<InputArray> file_;
  std::vector<double> values_;
  std::vector<double> steps_;
};

}  // namespace bigfft::detail
