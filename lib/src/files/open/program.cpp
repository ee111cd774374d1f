#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "execution/caller_stores.hpp"
#include "files/open/metadata.hpp"
#include "files/open/opening.hpp"
#include "files/open/opening_line.hpp"
#include "files/open/options.hpp"
#include "files/open/output.hpp"
#include "files/open/program_inputs.hpp"
#include "files/open/regions.hpp"
#include "files/open/spectra.hpp"
#include "formats/format.hpp"
#include "formats/frequencies.hpp"
#include "operations/shared/basics.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

using formats::SpectrumAttributes;

/// A caller's store, with more axes of length 1. `added` ascends.
class StoreWithAxes : public ArrayStore {
 public:
  StoreWithAxes(ArrayStore& store, std::vector<int> added) : store_(store), added_(std::move(added)) {}

  Shape chunks() const override {
    Shape chunks = store_.chunks();
    for (const int axis : chunks.empty() ? std::vector<int>() : added_)
      chunks.insert(chunks.begin() + std::min<Index>(axis, std::ssize(chunks)), 1);
    return chunks;
  }
  void read(const Box& box, void* values) override {
    Box own = box;
    for (auto axis = added_.rbegin(); axis != added_.rend(); ++axis) {
      for (Shape* corner : {&own.begin, &own.end}) corner->erase(corner->begin() + *axis);
    }
    store_.read(own, values);
  }

 private:
  ArrayStore& store_;
  std::vector<int> added_;
};

/// A caller's store among the files that a job reads.
class StoreInput : public InputArray {
 public:
  StoreInput(const NamedInput& input, Argument argument)
      : argument_(std::move(argument)), axes_(listed(only(std::ssize(argument_.shape)) - 1)) {
    if (ArrayStore* store = input.source.store)
      store_ = std::make_unique<StoreWithAxes>(*store, listed(input.added_axes << (input.is_stack ? 1 : 0)));
  }

  Shape grain() const override { return grain_of(store_ != nullptr ? store_->chunks() : Shape(), argument_); }
  Index reader_bytes() const override { return 0; }
  std::string identity() const override { return argument_.name; }
  std::vector<std::string> files() const override { return {}; }
  std::unique_ptr<Source> open(int /*readers*/) const override {
    if (store_ == nullptr)
      throw InvalidArgument(fmt::format("the {} has no file and no store", argument_.name));
    return open_store(*store_, argument_, axes_);
  }

 private:
  std::unique_ptr<ArrayStore> store_;
  Argument argument_;
  std::vector<int> axes_;
};

void require_metadata(const NamedInput& input, const char* instead) {
  if (input.metadata_fault.empty()) return;
  throw InvalidArgument(fmt::format("cannot read the metadata of {}: {}; to do without it, give {}",
                                    input.array.value().label(), input.metadata_fault, instead));
}

/// Equal for "out.zarr" and "./out.zarr/".
std::filesystem::path full_path(const FileArray& output) {
  return (std::filesystem::current_path() / output.file / "").lexically_normal();
}

class ProgramOpening {
 public:
  explicit ProgramOpening(Opening& opening)
      : opening_(opening), inputs_(open_named_inputs(job_, opening.inputs, program_, opening.warnings)) {}

  OpenedJob open() && {
    find_grid();
    choose_axes();
    choose_spacing();
    declare_arrays();
    Recipe recipe = opening_.description.build(&program_, {});
    opened_.call = std::move(recipe.call);
    spectra_ = recipe.spectra;
    if (has_default_axes_ && opened_.job().transformed_axes() != 0)
      refuse_doubtful_axis(metadata_, shape_, label_);
    for (const Argument& argument : opened_.call.inputs) add_input(argument);
    compare_regions();
    add_outputs();
    if (!opened_.picture.empty()) describe_picture();
    opened_.runs_users_formulas = true;
    Shape lengths;
    std::vector<int> ascending = program_.axes;
    std::ranges::sort(ascending);
    for (const int axis : ascending) lengths.push_back(shape_[axis]);
    const bool is_any_complex = std::ranges::any_of(inputs_, is_complex, &NamedInput::type);
    return std::move(opening_).finish({shape_, ascending, lengths},
                                      type_with(is_any_complex, program_.precision == Precision::float64),
                                      summary());
  }

 private:
  /// The first input that has the fields' whole shape says what their axes are.
  void find_grid() {
    if (!job_.dims.empty() && job_.stored_as.empty()) program_.shape = job_.dims;
    shape_ = program_.shape;
    for (const NamedInput& input : inputs_) {
      if (!input.gives_shape) continue;
      const Shape own = input.field_shape();
      if (shape_.empty()) shape_ = own;
      if (program_.shape.empty() && own.size() == shape_.size()) shape_ = bounding(shape_, own);
    }
    const auto first = std::ranges::find_if(inputs_, [&](const NamedInput& input) {
      return input.has_labels() && input.field_shape() == shape_;
    });
    metadata_.axes.resize(shape_.size());
    if (first == inputs_.end()) return;
    first_ = &*first;
    metadata_ = first->metadata;
    label_ = first->label();
    if (first->spectrum) program_.shape = shape_;
  }

  const formats::Metadata& metadata_or(const char* instead) const {
    if (first_ != nullptr) require_metadata(*first_, instead);
    return metadata_;
  }

  /// They keep the order in which they are listed, which k[i] and x[i] follow.
  void choose_axes() {
    std::vector<int>& axes = program_.axes;
    if (shape_.empty()) return axes.clear();
    if (!job_.axes.empty()) axes = job_.axes;
    if (!job_.axis_names.empty())
      axes = axes_named(metadata_or("`axes` as numbers"), job_.axis_names, label_);
    const auto spectrum =
        std::ranges::find_if(inputs_, [](const NamedInput& input) { return input.spectrum.has_value(); });
    if (spectrum != inputs_.end()) {
      const SpectrumAttributes& recorded = spectrum->spectrum.value();
      if (axes.empty()) axes = recorded.axes;
      if (program_.kinds.empty() && axes == recorded.axes) program_.kinds = recorded.kinds;
    }
    has_default_axes_ = axes.empty();
    axes = has_default_axes_ ? default_axes(metadata_or("`axes` as numbers"), shape_)
                             : checked_axes(axes, shape_);
  }

  void choose_spacing() {
    if (!job_.spacing.empty()) program_.spacing = job_.spacing;
    Spacing spacing{program_.spacing};
    if (job_.spacing_from_file) {
      refuse_if(first_ == nullptr, "`spacing` auto needs an input file that has the fields' whole shape");
      spacing = spacing_in(metadata_or("`spacing` as numbers"), program_.axes, label_);
      program_.spacing = spacing.steps;
    }
    spacing_text_ = spacing.steps.empty() ? "spacing 1" : spacing_text(spacing);
  }

  /// Files are read in the program's precision, whatever they hold.
  void declare_arrays() {
    if (job_.precision) program_.precision = job_.precision;
    if (!program_.precision && std::ranges::any_of(inputs_, is_double, &NamedInput::type))
      program_.precision = Precision::float64;
    const bool wide = program_.precision == Precision::float64;
    refuse_if(job_.missing && !wide && std::isinf(static_cast<float>(*job_.missing)),
              "`missing` is too large for single precision; use `precision` double");
    program_.inputs.clear();
    for (const NamedInput& input : inputs_) {
      Shape shape = input.shape;
      if (input.is_stack) shape.insert(shape.begin(), input.layers);
      program_.inputs.push_back({input.source.parameter, shape,
                                 input.array ? type_with(is_complex(input.type), wide) : input.type,
                                 input.is_spectrum});
    }
    const std::vector<std::string> listed = program_.outputs;
    for (const FileArray& output : opening_.outputs) {
      if (std::ranges::count(listed, output.parameter) == 0) program_.outputs.push_back(output.parameter);
    }
  }

  void add_input(const Argument& argument) {
    const NamedInput& input = inputs_[argument.named];
    if (!input.array) {
      if (input.has_labels())
        require_same_grid(metadata_, program_.axes, input.metadata.axes, input.shape, input.label());
      opened_.inputs.push_back(std::make_unique<StoreInput>(input, argument));
      opened_.input_names.push_back(input.source.parameter);
      opened_.reads_stores = true;
      return;
    }
    const ChosenArray array =
        argument.layer ? input.array->layer(input.layer_axis, *argument.layer) : *input.array;
    if (input.spectrum) require_spectrum(array, attributes_of(spectra_), "the program");
    constexpr const char* bare_values = "its bare values, from numpy.save";
    if (input.metadata.has_steps()) metadata_or(bare_values);
    if (metadata_.has_steps()) require_metadata(input, bare_values);
    require_same_grid(metadata_, program_.axes, input.metadata.axes, input.shape, array.label());
    opening_.add_input(&array, input.source, argument.shape);
  }

  void compare_regions() const {
    std::vector<Region> regions;
    for (const NamedInput& input : inputs_) {
      if (input.gives_shape && input.field_shape().size() == shape_.size())
        regions.push_back({input.label(), input.metadata.axes, input.field_shape()});
    }
    require_same_region(regions);
  }

  /// A later job takes a stack's layers for batches.
  formats::Axis stack_axis(Index layers) const {
    if (first_ != nullptr && first_->array && first_->layers == layers && first_->metadata_fault.empty()) {
      formats::Axis own = first_->array.value().metadata().axes.at(first_->layer_axis);
      own.texts.clear();  // They name the input's layers, and the program may have made others.
      if (role_of(own) != formats::AxisRole::unknown) return own;
    }
    const bool has_channels = std::ranges::any_of(metadata_.axes, [](const formats::Axis& axis) {
      return role_of(axis) == formats::AxisRole::channel;
    });
    return {.role = has_channels ? formats::AxisRole::image : formats::AxisRole::channel};
  }

  void add_file(const Argument& array, bool is_stack, const FileArray& target) {
    std::optional<SpectrumAttributes> spectrum = array.is_spectrum ? attributes_of(spectra_) : std::nullopt;
    if (array.is_spectrum && !spectrum && is_complex(array.type)) {
      opening_.warnings.push_back(
          fmt::format("'{}' is written as a plain array, which `inverse` cannot undo: it is cut by `modes`, "
                      "or `axes` do not ascend",
                      array.name));
    }
    // Real values, such as a power, are no spectrum that an inverse could take.
    const bool is_power = spectrum && spectrum->last_dft() >= 0 && !is_complex(array.type);
    formats::Metadata metadata = array.is_spectrum && (is_power || !spectrum)
                                     ? meaning_of(metadata_)
                                     : metadata_after(opening_.description.output, metadata_, program_.axes);
    if (is_power && metadata_.has_coordinates()) metadata.axes = frequency_axes(metadata_.axes, *spectrum);
    if (is_power) spectrum.reset();
    if (is_stack) metadata.axes.insert(metadata.axes.begin(), stack_axis(array.shape[0]));
    if (is_stack && spectrum) {
      spectrum->field_shape.insert(spectrum->field_shape.begin(), array.shape[0]);
      for (int& axis : spectrum->axes) ++axis;
    }
    const bool shares_file = std::ranges::count(opening_.outputs, full_path(target), full_path) > 1;
    if (shares_file && !formats::format_for(target.file).names_arrays) {
      throw InvalidArgument(fmt::format("{} can hold only one array; give each output a file of its own",
                                        target.file.string()));
    }
    opened_.outputs.push_back(
        describe_output({.path = target.file,
                         .name = target.dataset.empty() && shares_file ? '/' + array.name : target.dataset,
                         .shape = array.shape,
                         .number = formats::number_of(array.type),
                         .metadata = metadata,
                         .spectrum = spectrum},
                        job_.output_type, opening_.warnings));
  }

  void add_outputs() {
    const std::vector<Argument>& arrays = opened_.call.named.value().outputs;
    for (const FileArray& target : opening_.outputs) {
      if (std::ranges::count(arrays, target.parameter, &Argument::name) != 0) continue;
      throw InvalidArgument(
          fmt::format("'{:.40}' is a number and no array; leave it out of `out`, since every number is among "
                      "the results",
                      target.parameter));
    }
    for (const Argument& argument : opened_.call.outputs) {
      const Argument& array = arrays[argument.named];
      const auto target = std::ranges::find(opening_.outputs, array.name, &FileArray::parameter);
      if (target == opening_.outputs.end() || target->file.empty()) {
        opened_.routes.push_back({.store = target == opening_.outputs.end() ? nullptr : target->store});
        continue;
      }
      if (argument.layer.value_or(0) == 0) add_file(array, argument.layer.has_value(), *target);
      opened_.routes.push_back({opened_.outputs.size() - 1});
    }
  }

  /// The first output, or its first layer, as if one transform had made it.
  void describe_picture() {
    refuse_if(opened_.routes.empty() || !opened_.routes[0].file,
              "`preview` draws the first `out`, and there is none");
    Job& job = opened_.pictured.emplace();
    job.transform(job.input({spectra_.shape, spectra_.type}),
                  forward_transforms(spectra_.shape, spectra_.type, program_.axes, program_.kinds));
    job.outputs = {job.add(opened_.job().output_array())};
  }

  std::string summary() const {
    std::string text;
    for (const NamedInput& input : inputs_) text += input.summary() + ", ";
    if (shape_.empty()) return text + "numbers alone";
    return fmt::format("{}fields of {} in {} precision, {}, {}", text, shape_text(shape_),
                       program_.precision == Precision::float64 ? "double" : "single",
                       axes_and_batches_text(metadata_, shape_, program_.axes), spacing_text_);
  }

  Opening& opening_;
  const FileJob& job_ = opening_.job;
  OpenedJob& opened_ = opening_.opened;
  bigfft::Program& program_ = std::any_cast<bigfft::Program&>(opening_.settings);
  std::vector<NamedInput> inputs_;
  const NamedInput* first_ = nullptr;
  Shape shape_;
  formats::Metadata metadata_;
  std::string label_ = "the program's grid";
  bool has_default_axes_ = false;
  std::string spacing_text_;
  Problem spectra_;
};

}  // namespace

OpenedJob open_program(Opening opening) {
  const FileJob& job = opening.job;
  refuse_if(
      !job.input.empty() || !job.output.empty() || !job.dataset.empty() || !job.output_dataset.empty() ||
          job.assumed_type,
      "a program's arrays have names; give them as its operation's inputs and outputs, not as the job's");
  const auto& program = std::any_cast<const bigfft::Program&>(opening.settings);
  refuse_if(program.text.empty(), "there is no program; give its text, or name its file with `file`");
  std::error_code ignored;
  refuse_if(
      program.text.find('=') == std::string::npos && std::filesystem::is_regular_file(program.text, ignored),
      "the program's text is the name of a file; to run what is in it, use `file`");
  for (const auto& [name, value] : program.numbers) {
    if (program.text.find(name) == std::string::npos)
      opening.warnings.push_back(fmt::format("the program never reads '{:.40}'", name));
  }
  return ProgramOpening(opening).open();
}

}  // namespace bigfft::detail
