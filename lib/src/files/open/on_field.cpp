#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <deque>

#include "files/open/kernel.hpp"
#include "files/open/metadata.hpp"
#include "files/open/opening.hpp"
#include "files/open/opening_line.hpp"
#include "files/open/options.hpp"
#include "files/open/regions.hpp"
#include "operations/shared/basics.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

/// The array of a parameter that is a field or a kernel.
struct OperandFile {
  FileArray source;
  Opening::Use use = Opening::Use::field;
  std::optional<ChosenArray> field{};
  std::optional<KernelFile> kernel{};
};

class FieldOpening {
 public:
  explicit FieldOpening(Opening& opening)
      : opening_(opening), input_(opening.job, opening.inputs[0], {}, opening.warnings) {}

  OpenedJob open() && {
    if (input_.array() != nullptr) require_field(*input_.array(), description_.name);
    subject_.wants_output = !description_.output_is_optional || !opening_.outputs[0].file.empty();
    subject_.skips_holes = opening_.job.holes == Holes::skip;
    choose_axes();
    choose_spacing();
    for (const Setter& parameter : description_.parameters) {
      if (parameter.per_axis) input_.check_list(parameter.values(settings_), parameter.name);
      if (parameter.give) open_operand(parameter);
    }
    subject_.default_edges = [this] { return default_boundary(input_.metadata_or("`boundary`")); };
    Recipe recipe = description_.build(settings_, subject_);
    opening_.opened.call = std::move(recipe.call);
    opening_.opened.keeps_holes = recipe.keeps_holes;
    say_cells_in_units();
    choices_.insert(choices_.end(), recipe.choices.begin(), recipe.choices.end());
    add_inputs();
    if (subject_.wants_output) {
      opening_.default_output(input_, description_.name);
    } else {
      const FileJob& given = opening_.job;
      refuse_if(!given.preview.empty() || !given.output_type.empty() || !given.output_dataset.empty(),
                "`preview`, `out_type` and `out_dataset` need `out`");
    }
    if (!job().outputs.empty()) {
      formats::Metadata metadata = input_.metadata();
      rescale_steps(metadata, field_.shape, job().output_array().shape, recipe.keeps_extent);
      opening_.add_output(metadata_after(description_.output, metadata, field_.axes));
      picture_field_axes();
    }
    return std::move(opening_).finish(input_, choices_);
  }

 private:
  const Job& job() const { return opening_.opened.job(); }

  /// A job may transform other axes too, to sum along them.
  void picture_field_axes() {
    if (std::ssize(listed(job().transformed_axes())) <= std::ssize(field_.axes)) return;
    Job& pictured = opening_.opened.pictured.emplace();
    pictured.outputs = {pictured.add(job().output_array())};
    pictured.transform(pictured.outputs[0],
                       forward_transforms(job().output_array().shape, field_.type, field_.axes));
  }

  void choose_axes() {
    AxisOptions options = input_.options();
    field_ = {.shape = input_.stored_shape(),
              .type = input_.type(),
              .axes = options.defaults,
              .spacing = opening_.job.spacing,
              .whole_axes = opening_.job.whole_axes};
    subject_.axis_named = [this](const char* parameter, const std::string& name) {
      return axis_named(input_.metadata(), name, input_.label(), parameter);
    };
    note_roles();
    if (input_.takes_default_axes()) {
      if (description_.implied_axes) options.axes = description_.implied_axes(settings_, subject_);
      if (options.axes.empty())
        refuse_doubtful_axis(input_.metadata_or("`axes` as numbers"), field_.shape, input_.label());
    }
    const AxisChoice& choice = input_.choose(options);
    field_.shape = choice.shape;
    field_.axes = choice.axes;
    note_roles();
  }

  void note_roles() {
    subject_.space_axes = subject_.series_axes = 0;
    for (int axis = 0; axis < std::ssize(field_.shape); ++axis) {
      using formats::AxisRole;
      const AxisRole role = role_of(input_.metadata().axes[axis]);
      if (role == AxisRole::space) subject_.space_axes |= only(axis);
      if (role == AxisRole::time || role == AxisRole::image) subject_.series_axes |= only(axis);
    }
  }

  void choose_spacing() {
    subject_.spacing_in = [this](const std::string& unit) { return steps_in(unit); };
    Spacing spacing{field_.spacing, opening_.job.spacing_unit};
    input_.check_list(spacing.steps, "spacing");
    if (spacing.steps.size() > 1 && spacing.steps.size() != field_.axes.size()) {
      throw InvalidArgument(fmt::format("`spacing` has {} steps; give one, or one for each of the axes {}",
                                        spacing.steps.size(), fmt::join(field_.axes, ",")));
    }
    const bool is_asked_for = opening_.job.spacing_from_file;
    if (spacing.steps.empty()) {
      if (!is_asked_for && description_.spacing != Description::Spacing::file) return;
      spacing = (is_asked_for ? spacing_in : default_spacing)(input_.metadata_or("`spacing` as numbers"),
                                                              field_.axes, input_.label())
                    .undirected();
    }
    choices_.push_back(spacing_text(spacing));
    field_.spacing = spacing.steps;
    subject_.unit = spacing.unit;
  }

  std::vector<double> steps_in(const std::string& unit) {
    constexpr const char* way_out =
        "give `spacing` with its unit, as in 0.1um, or give bare numbers of cells";
    if (!opening_.job.spacing.empty() && subject_.unit.empty())
      throw InvalidArgument("a length with a unit needs a `spacing` with one too, as in 0.1um");
    if (field_.spacing.empty()) {
      const Spacing spacing =
          default_spacing(input_.metadata_or("`spacing` with its unit"), field_.axes, input_.label())
              .undirected();
      if (spacing.steps.empty())
        throw InvalidArgument(fmt::format("a length with a unit needs a spacing, and {} gives none; {}",
                                          input_.label(), way_out));
      choices_.push_back(spacing_text(spacing));
      field_.spacing = spacing.steps;
      subject_.unit = spacing.unit;
    }
    if (const auto steps = measures_in({field_.spacing, subject_.unit}, unit)) return *steps;
    throw InvalidArgument(
        fmt::format("the spacing of {} is in {:.40}, which does not convert to {}; {}", input_.label(),
                    subject_.unit.empty() ? "no stated unit" : subject_.unit, unit, way_out));
  }

  void open_operand(const Setter& parameter) {
    const auto given = std::ranges::find(opening_.inputs, parameter.name, &FileArray::parameter);
    const bool is_kernel = parameter.kind == Parameter::Kind::kernel;
    if (given == opening_.inputs.end() || (given->file.empty() && (is_kernel || given->dataset.empty()))) {
      if (parameter.required)
        throw InvalidArgument(fmt::format("there is no {0}; name a file with `{0}`", parameter.name));
      return parameter.give(settings_, nullptr);
    }
    using Use = Opening::Use;
    OperandFile& file = operands_.emplace_back(OperandFile{*given, is_kernel           ? Use::kernel
                                                                   : parameter.is_mask ? Use::mask
                                                                                       : Use::field});
    Operand operand;
    if (is_kernel) {
      const FileArray& typed =
          *std::ranges::find(opening_.operation.inputs, parameter.name, &FileArray::parameter);
      const KernelFile& kernel = file.kernel.emplace(parameter, typed, input_, opening_.warnings);
      require_field(kernel.array(), description_.name);
      operand = kernel.operand(field_.type);
      kernel.describe_in(subject_);
    } else {
      open_second_field(file);
    }
    parameter.give(settings_, &operand);
  }

  /// A dataset alone is one of the input's file. Both arrays are read in a type that holds either.
  void open_second_field(OperandFile& file) {
    if (input_.array() == nullptr)
      throw InvalidArgument(fmt::format("`{}` needs `in`", file.source.parameter));
    if (file.source.file.empty()) file.source.file = opening_.inputs[0].file;
    if (file.use != Opening::Use::mask || !open_mask_of_one_batch(file)) open_like_input(file);
    const ChosenArray& second = file.field.value();
    require_field(second, description_.name);
    field_.type = type_with(
        is_complex(field_.type) || second.number().complex,
        is_double(field_.type) || !(opening_.job.precision || second.number().suits_single_precision()));
  }

  /// Such a mask has only the transformed axes, so `select` is not for it.
  bool open_mask_of_one_batch(OperandFile& file) {
    ArrayQuery query = query_of(opening_.job, file.source);
    query.select.clear();
    query.as_complex = false;
    const ChosenArray mask(query);
    Shape lengths;
    for (const int axis : field_.axes) lengths.push_back(field_.shape[axis]);
    if (mask.shape() != lengths || mask.shape().size() >= input_.array()->stored().shape.size()) return false;
    const std::vector<formats::Axis> own = axes_beside(input_, mask);
    std::vector<formats::Axis> axes = input_.metadata().axes;
    subject_.mask_shape.assign(axes.size(), 1);
    for (std::size_t i = 0; i < own.size(); ++i) {
      axes[field_.axes[i]] = own[i];
      subject_.mask_shape[field_.axes[i]] = mask.shape()[i];
    }
    require_same_order(input_.metadata(), field_.axes, axes, mask.label());
    require_same_grid(input_.metadata(), field_.axes, axes, subject_.mask_shape, mask.label());
    require_region_of_input({mask.label(), axes, subject_.mask_shape});
    file.field = mask;
    return true;
  }

  void open_like_input(OperandFile& file) {
    const ChosenArray& second = file.field.emplace(query_of(opening_.job, file.source));
    if (second.shape() != input_.stored_shape()) {
      throw InvalidArgument(
          fmt::format("{} has the shape {}, and `{}` {} the shape {}; resample or crop one to the other's",
                      input_.label(), shape_text(input_.stored_shape()), file.source.parameter,
                      second.label(), shape_text(second.shape())));
    }
    if (second.shape() != field_.shape) return;
    require_same_grid(input_, second);
    if (file.use == Opening::Use::mask)
      require_region_of_input({second.label(), axes_beside(input_, second), field_.shape});
  }

  /// For a mask. Any other second array is there to be compared with the input, wherever it lies.
  void require_region_of_input(const Region& mask) const {
    require_same_region({{input_.label(), input_.metadata().axes, field_.shape}, mask});
  }

  void say_cells_in_units() {
    for (const Setter& parameter : description_.parameters) {
      if (parameter.unit == Setter::Unit::none || !field_.spacing.empty()) continue;
      if (const std::vector<double> values = parameter.values(settings_); !values.empty())
        choices_.push_back(cells_text(parameter.name, values, parameter.unit == Setter::Unit::frequency,
                                      input_.metadata(), field_.axes));
    }
  }

  void add_inputs() {
    OpenedJob& opened = opening_.opened;
    // With named arrays, all of the job's inputs are parts of the one that the caller gives.
    for (std::size_t i = 0; i < (opened.call.named ? job().inputs.size() : 1); ++i)
      opening_.add_input(input_.array(), opening_.inputs[0], field_.shape);
    for (OperandFile& file : operands_) {
      const Array& array = job().input_array(opened.inputs.size());
      if (file.kernel && file.kernel->is_read_whole()) {
        opened.inputs.push_back(file.kernel->stand_in(array));
        opened.input_names.push_back(file.source.file);
      } else {
        opening_.add_input(file.kernel ? &file.kernel->array() : &file.field.value(), file.source,
                           array.shape, file.use);
      }
    }
  }

  Opening& opening_;
  const Description& description_ = opening_.description;
  void* settings_ = description_.address(opening_.settings);
  MainInput input_;
  Subject subject_;
  Field& field_ = subject_.field;
  std::deque<OperandFile> operands_;
  std::vector<std::string> choices_;
};

}  // namespace

OpenedJob open_on_field(Opening opening) { return FieldOpening(opening).open(); }

}  // namespace bigfft::detail
