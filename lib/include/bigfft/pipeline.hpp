#pragma once

#include <map>
#include <memory>

#include <bigfft/field.hpp>

namespace bigfft {

namespace detail {
struct PipelineState;
}  // namespace detail

/// A tile of a field or of a spectrum.
using TileView = SpectralTile;

/// Fills one tile of each output from one tile of each input, all on the same box. It must not write to the
/// inputs. The library's threads call it, on the CPU several at once.
using TileFunction = std::function<void(const std::vector<TileView>& in, const std::vector<TileView>& out)>;

/// What all the arrays of a pipeline share.
struct Grid {
  Shape shape{};              ///< Of a field.
  Type type = Type::float32;  ///< Of a field. A real one has a half spectrum.
  /// One to three axes; negative counts from the end; empty means all. The last one listed is halved.
  std::vector<int> axes{};
  bool on_device = false;     ///< As in a `Problem`.
  std::vector<Kind> kinds{};  ///< As in a `Problem`, like `modes`.
  Shape modes{};
  std::vector<double> spacing{};  ///< For `k` and `x` in formulas, as in a `Field`.
};

struct MapOptions {
  int outputs = 1;                ///< 0 for a function that only looks.
  std::vector<int> whole_axes{};  ///< No tile is cut along these. It may be along any other.
  std::string name{};             ///< For reports and errors.
};

/// Transforms, formulas and the caller's functions on several arrays of one grid, planned as a whole. Copies
/// refer to the same pipeline; a plan keeps the steps that it had when the plan was made.
class BIGFFT_API Pipeline {
 public:
  static constexpr const char* operation_name = "pipeline";
  static constexpr int max_steps = 256;  ///< Calls of `forward`, `inverse` and `map`.
  /// Those that these calls and `input` return, one for each output, and each formula that one of them takes.
  static constexpr int max_arrays = 512;
  static constexpr int max_formulas = 65536;

  /// A field or a spectrum of one pipeline. It may be used any number of times.
  class Array {
   public:
    Array() = default;
    bool is_spectrum() const { return is_spectrum_; }

   private:
    friend class Pipeline;
    std::weak_ptr<const detail::PipelineState> pipeline_;
    int number_ = -1;
    bool is_spectrum_ = false;
  };

  explicit Pipeline(const Grid& grid);

  /// The next argument of an execution: a field, or its spectrum.
  Array input(bool spectrum = false);
  /// As NumPy's `rfftn` and `irfftn`, or `fftn` and `ifftn`.
  Array forward(const Array& field);
  Array inverse(const Array& spectrum);
  /// The arrays, in and out, are all fields or all spectra. The function sees each element once in an
  /// execution.
  std::vector<Array> map(TileFunction function, const std::vector<Array>& arrays,
                         const MapOptions& options = {});
  /// One expression as in a program, element by element: `formula("1j * k[0] * a", {{"a", spectrum}})`. It
  /// has `k`, `x`, `noise` and `pi`, but no transform and no sum. Formulas of formulas are computed as one.
  /// A real value becomes complex where a transform or a function of this grid needs that.
  Array formula(std::string_view text, const std::map<std::string, Array>& arrays = {});
  /// The next result of an execution.
  void output(const Array& array);

  /// With `axes` and `spacing` spelt out.
  const Grid& grid() const;
  Shape spectrum_shape() const;
  Type spectrum_type() const;

 private:
  friend struct detail::PipelineState;
  Array handle(int value) const;
  int number_of(const Array& array, const std::string& step) const;

  std::shared_ptr<detail::PipelineState> state_;
};

/// How a pipeline's inputs and outputs lie in memory, in elements: one entry for each, or none. Empty means
/// dense, in C order.
struct PipelineStrides {
  std::vector<Shape> inputs{};
  std::vector<Shape> outputs{};
};

}  // namespace bigfft
