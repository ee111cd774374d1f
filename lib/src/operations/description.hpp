#pragma once

#include "job/call.hpp"
#include "operations/parameter.hpp"

// All that is known of an operation. Arrays, files, ranks and every front end work from this alone.
namespace bigfft::detail {

/// What an operation is asked to work on, wherever that lies.
struct Subject {
  Field field{};
  /// For an operation whose boundary is not given. A file decides it, and may refuse.
  std::function<Boundary()> default_edges = [] { return Boundary::wrap; };
  /// For each axis of the field, its step in cells of a kernel that is read whole. Empty if they are alike.
  std::vector<double> kernel_steps{};
  struct ChannelKernel {
    const double* values = nullptr;
    Shape shape{};
    std::vector<double> steps{};
  };
  /// If files give such a kernel for each batch along `channel_axis`: all of them. The settings have the
  /// first.
  std::vector<ChannelKernel> channel_kernels{};
  int channel_axis = 0;
  Shape mask_shape{};  ///< If a file gives one mask for all batches: the field's, with 1 along those.
  std::string unit{};  ///< Of the field's spacing, if a file or an option gives one.
  /// The steps along the field's axes in a unit such as "micrometer". Refuses if they are not known in any.
  std::function<std::vector<double>(const std::string& unit)> spacing_in =
      [](const std::string& /*unit*/) -> std::vector<double> {
    throw InvalidArgument("an array's spacing has no unit; give bare numbers, in the unit of `spacing`");
  };
  /// The number of the axis that a parameter names. Null for arrays, whose axes have only numbers.
  std::function<int(const char* parameter, const std::string& name)> axis_named{};
  AxisSet space_axes = 0;    ///< Those that a file labels as space.
  AxisSet series_axes = 0;   ///< Those that a file labels as time or as a stack's images.
  bool wants_output = true;  ///< False if the output is optional, and has no file.
  bool skips_holes = false;  ///< `missing` skip: the input's missing cells are NaN.
};

/// An operation as a job. Its inputs are the field, and then the fields and kernels among its parameters.
struct Recipe {
  Call call{};
  std::vector<std::string> choices{};  ///< What was chosen, in short phrases: "edges reflect".
  /// If the output has other lengths: its cells cover the input's, and the first ones' centres differ.
  bool keeps_extent = false;
  /// For an operation with arrays of its own: how its spectra follow from its fields.
  Problem spectra{};
  bool keeps_holes = false;  ///< It takes NaN for a missing cell, and gives NaN there.
};

struct Description {
  /// Where the grid's steps come from if none are given. `directed` is as `cells`, but a step has a sign.
  enum class Spacing { unused, cells, directed, file };
  /// What the output is, which decides the metadata that it keeps.
  enum class Output { same_quantity, other_quantity, shifts, table };

  std::string summary{};  ///< Empty if it cannot be chosen by name.
  std::string example{};
  std::vector<Setter> parameters{};
  Spacing spacing = Spacing::unused;
  Output output = Output::other_quantity;
  /// Its settings describe its arrays, and it takes no field.
  bool has_own_arrays = false;
  /// Those arrays have names of the user's, and on files it takes their shapes and types as they come.
  bool names_arrays = false;
  /// The order of the field's axes matters to it, so a faster axis may not be halved in place of the last.
  bool keeps_axis_order = false;
  /// If a file's axes are not given, the settings may imply them. The field has the file's default axes.
  std::function<std::vector<int>(void* settings, Subject& subject)> implied_axes{};
  /// On files it writes its array only if that is given a name.
  bool output_is_optional = false;

  // `described` fills in the rest.
  std::string name{};
  std::any defaults{};
  void* (*address)(std::any& settings) = nullptr;
  /// Checks the settings, and throws InvalidArgument.
  std::function<Recipe(const void* settings, const Subject& subject)> build{};

  OperationInfo info() const;
};

template <class Settings>
Description described(Recipe (*build)(const Settings&, const Subject&), Description description) {
  description.name = Operation::name_of<Settings>();
  if constexpr (std::is_default_constructible_v<Settings>) description.defaults = Settings{};
  description.address = [](std::any& settings) -> void* { return &std::any_cast<Settings&>(settings); };
  description.build = [build](const void* settings, const Subject& subject) {
    return build(*static_cast<const Settings*>(settings), subject);
  };
  return description;
}

/// A recipe whose arguments are the job's own inputs and outputs.
Recipe recipe_of(Job job);

inline const std::vector<std::string> boundary_names{"zero", "wrap", "reflect"};
inline const std::vector<std::string> kind_names{"dft",  "dct1", "dct2", "dct3", "dct4",
                                                 "dst1", "dst2", "dst3", "dst4"};
/// "edges reflect"
std::string edges_text(Boundary boundary);

const std::vector<Description>& descriptions();
/// Throws InvalidArgument, which lists the names.
const Description& description_of(std::string_view name);

}  // namespace bigfft::detail
