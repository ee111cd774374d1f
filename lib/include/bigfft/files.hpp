#pragma once

#include <filesystem>

#include <bigfft/bigfft.hpp>

namespace bigfft {

struct FileResult;

/// The files of a job and how to read them. Members mean what the command's options of the same name do.
struct FileJob {
  std::filesystem::path input{};
  std::string dataset{};
  /// Default: beside the input, named after it and the operation.
  std::filesystem::path output{};
  /// Default: "/data". With a name, `force` replaces only the array of that name.
  std::string output_dataset{};
  bool force = false;
  Shape dims{};
  /// Default: those longer than 1 that the file does not label as time, channels or a stack's images.
  std::vector<int> axes{};
  /// One value, or one for each transformed axis, ascending. Default: the file's for a `Poisson` or a
  /// `FileSpectrum`, and otherwise 1.
  std::vector<double> spacing{};
  std::optional<Precision> precision{};
  std::optional<double> missing{};
  std::filesystem::path scratch{};
  bool resume = false;
  std::filesystem::path preview{};
  /// Only plan: nothing is allocated, computed or written.
  bool dry_run = false;
  /// For a dry run with no input: plan for a dataset of this type and the shape `dims`.
  std::optional<Type> assumed_type{};
  /// Receives the opening line and later messages. A warning starts with "warning: ".
  std::function<void(const std::string&)> on_message{};
  /// Receives the result, on rank 0, just before the output gets its name. If it throws, the job fails.
  std::function<void(const FileResult&)> before_commit{};
  /// For an `Operator`, as in `Field`.
  std::vector<int> whole_axes{};
  /// The part of the input to read, as NumPy indexes: "2,:,100:612".
  std::string select{};
  bool as_complex = false;
  /// For a file of raw values: their type as NumPy spells it, such as ">u2". `dims` is then their shape.
  std::string stored_as{};
  Index offset = 0;
  /// `--spacing auto`
  bool spacing_from_file = false;
  /// The type to store a field as, such as "uint8". Default: that of the working precision.
  std::string output_type{};
  /// For a dry run: plan for this many ranks, each with the given options, in place of those that there are.
  std::optional<int> assumed_ranks{};
  /// Discards the progress that a stopped run saved, which is otherwise continued.
  bool restart = false;
  /// In place of `axes`: their names in the file, such as {"t", "y", "x"}. A number may stand for a name.
  std::vector<std::string> axis_names{};
  /// In place of a number in `missing`. Only a Gaussian filter can `skip`.
  Holes holes = Holes::refuse;
  std::string spacing_unit{};  ///< Of `spacing`, such as "um".
};

/// What a file would say about one axis of an array.
struct LabelledAxis {
  std::string name{};
  Index length = 0;
  std::vector<double> coordinates{};                ///< Empty if it has none that are numbers.
  int coordinate_digits = 0;                        ///< Binary digits of their type; 0 for integers.
  std::map<std::string, std::string> attributes{};  ///< Of the coordinates, by the CF conventions.
  std::vector<std::string> texts{};  ///< Coordinates that are text, such as the names of channels.
};

/// An array in a file. With no `dataset`, the path may be FILE:/DATASET.
struct FileArray {
  std::filesystem::path file{};
  std::string dataset{};
  /// The one that it is given for, such as "kernel", or its name in a program. Empty in a pipeline.
  std::string parameter{};
  /// For a program, in place of the file. An input's shape and type are those among `Program::inputs`, and an
  /// output's those that `outline` gives. A job that writes to a store saves no progress.
  ArrayStore* store = nullptr;
  /// For an input in a store: none, or one for each axis of it or of its layers. They count as a file's do.
  std::vector<LabelledAxis> labels{};
};

/// An operation, and the files that it reads and writes besides the job's input and output. A program
/// names all its arrays here, and the job gives it axes, spacing, precision and, as `dims`, a shape.
struct FileOperation {
  Operation operation = FileTransform{};
  std::vector<FileArray> inputs{};
  std::vector<FileArray> outputs{};
  std::filesystem::path plot{};  ///< Draws the results of an operation that makes a table.

  FileOperation() = default;
  template <std::convertible_to<Operation> Settings>
  FileOperation(Settings settings, std::vector<FileArray> reads = {}, std::vector<FileArray> writes = {})
      : operation(std::move(settings)), inputs(std::move(reads)), outputs(std::move(writes)) {}
};

// The operations that take a second array, with that array's file among their settings.

struct FileConvolution {
  std::filesystem::path kernel{};
  std::string kernel_dataset{};
  Boundary boundary = Boundary::zero;

  operator FileOperation() const {
    return {Convolution{.boundary = boundary}, {{kernel, kernel_dataset, "kernel"}}};
  }
};

struct FileDeconvolution {
  std::filesystem::path psf{};  ///< Or one for each channel, with commas between them.
  std::string psf_dataset{};
  Index iterations = 0;
  Boundary boundary = Boundary::reflect;
  bool psf_as_is = false;
  Restoration method = Restoration::rl;
  double background = 0;
  std::optional<double> regularisation{};

  operator FileOperation() const {
    return {Deconvolution{nullptr, {}, iterations, boundary, psf_as_is, method, background, regularisation},
            {{psf, psf_dataset, "psf"}}};
  }
};

/// Writes CSV to the job's output.
struct FileSpectrum {
  Index bins = 0;
  std::filesystem::path plot{};
  Window window = Window::none;
  std::optional<double> max_frequency{};
  /// A second array of the same shape, for the Fourier shell correlation. It is read as the job's input is.
  std::filesystem::path with{};
  std::string with_dataset{};
  std::filesystem::path mask{};  ///< Multiplies both arrays.
  std::string mask_dataset{};

  operator FileOperation() const {
    FileOperation operation(Shells{bins, window, max_frequency},
                            {{with, with_dataset, "with"}, {mask, mask_dataset, "mask"}});
    operation.plot = plot;
    return operation;
  }
};

struct FileCorrelation {
  std::filesystem::path with{};  ///< As for a spectrum. Empty means the input itself.
  std::string with_dataset{};
  bool phase = false;

  operator FileOperation() const { return {Correlation{phase}, {{with, with_dataset, "with"}}}; }
};

struct FileResult {
  Report report{};
  std::filesystem::path output{};  ///< The first, if there is any.
  Shape input_shape{};             ///< As it was read, with `dims` applied to a flat dataset.
  std::vector<int> axes{};         ///< Transformed, ascending.
  Shape lengths{};                 ///< Of the transform along each of `axes`.
  Type input_type{};               ///< In the working precision.
  PowerSpectrum spectrum{};        ///< The report's results, if they are a power spectrum.
  Index clipped = 0;  ///< Values beyond the range of an integer `output_type`, in the tiles of this run.
  std::vector<Kind> kinds{};  ///< Of a FileTransform, along each of `axes`.
  Peak peak{};                ///< The report's results, if they are a peak.
};

/// Runs an operation from file to file, through disk if the data exceeds `Options::host_memory`. The
/// output appears whole or not at all. A run that is cancelled or killed can be resumed.
BIGFFT_API FileResult run(const FileJob& job, const FileOperation& operation = FileTransform{},
                          const Options& options = {}, const Monitor& monitor = {});

/// The arrays that `run` would read and write. An output of a program needs no file or store for this, if it
/// is among `Program::outputs`.
BIGFFT_API Outline outline(const FileJob& job, const FileOperation& operation);

struct AxisInfo {
  std::string name{};
  std::optional<double> step{};
  std::string unit{};
};

struct ArrayInfo {
  std::string name{};  ///< For `FileJob::dataset`.
  Shape shape{};
  std::string type{};  ///< NumPy's name for the stored values.
  std::vector<AxisInfo> axes{};
};

/// The numeric arrays of the job's input. With `dataset`, `select` or `as_complex`, only the one that the job
/// would read.
BIGFFT_API std::vector<ArrayInfo> list_arrays(const FileJob& job);

/// A test volume: a few known waves plus noise.
struct TestVolume {
  std::filesystem::path output{};
  std::string output_dataset{};  ///< As in a `FileJob`.
  bool force = false;
  Shape shape{};
  Type type = Type::float32;
  std::uint64_t seed = 0;
};

/// Streams a test volume to a file. Of the options, `threads` and `host_memory` apply.
BIGFFT_API void generate(const TestVolume& volume, const Options& options = {}, const Monitor& monitor = {});

}  // namespace bigfft
