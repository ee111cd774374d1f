#pragma once

#include "files/open/main_input.hpp"
#include "files/open/opened_job.hpp"
#include "operations/description.hpp"

namespace bigfft::detail {

/// A job while it is being opened: first its inputs, then its recipe, and then its outputs.
class Opening {
 public:
  Opening(const FileJob& job, const FileOperation& operation);

  const FileJob& job;
  const FileOperation& operation;
  const Description& description;
  std::any settings;  ///< The operation's, which its files complete.
  /// The job's own input and output come first. The path and the dataset of each are apart.
  std::vector<FileArray> inputs;
  std::vector<FileArray> outputs;
  std::vector<std::string> warnings;
  OpenedJob opened;

  /// What becomes of missing cells: a field's are as the job says, a kernel may have none, and a mask's are
  /// 0.
  enum class Use { field, kernel, mask };
  /// Reads `array` as the job's next input, which it may crop from `shape`. Null stands for an assumed array.
  void add_input(const ChosenArray* array, const FileArray& source, const Shape& shape, Use use = Use::field);
  /// Describes the job's next output.
  void add_output(const formats::Metadata& metadata,
                  const std::optional<formats::SpectrumAttributes>& spectrum = {});
  /// Names the first output after the input and `suffix`, unless it has a name.
  void default_output(const MainInput& input, const std::string& suffix);

  /// The opening line is `input`'s summary, followed by `choices`.
  OpenedJob finish(const MainInput& input, const std::vector<std::string>& choices) &&;
  OpenedJob finish(const AxisChoice& grid, Type type, const std::string& opening_line) &&;
};

// The ways in which an operation meets its files.

/// The attributes of a stored spectrum are the defaults of its inverse.
OpenedJob open_transform(Opening opening);
/// The input gives the operation its field: shape, type, axes, spacing and edges.
OpenedJob open_on_field(Opening opening);
/// The operation says what its arrays are, and the files must fit.
OpenedJob open_own_arrays(Opening opening);
/// An image, or the options, give a PSF its voxels.
OpenedJob open_psf(Opening opening);
/// The files say what a program's named arrays are, and the first gives it its grid.
OpenedJob open_program(Opening opening);

}  // namespace bigfft::detail
