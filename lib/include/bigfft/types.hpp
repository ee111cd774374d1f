#pragma once

#include <complex>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <bigfft/export.h>

namespace bigfft {

/// Every length, stride, index and byte count.
using Index = std::int64_t;
/// One value for each axis, slowest axis first. Arrays have 1 to 8 axes.
using Shape = std::vector<Index>;

/// Jobs work in the first four. The integers are only for an input's `Port`.
enum class Type { float32, float64, complex64, complex128, uint8, int8, uint16, int16 };
enum class Precision { float32, float64 };
enum class Direction { forward, inverse };
/// As NumPy: names the direction that is divided by the number of points.
enum class Norm { backward, ortho, forward };
/// The transform along one axis. Cosine and sine transforms are SciPy's, norms included, and keep real data
/// real.
enum class Kind { dft, dct1, dct2, dct3, dct4, dst1, dst2, dst3, dst4 };
enum class Backend { automatic, cuda, cpu };

constexpr bool is_complex(Type type) { return type == Type::complex64 || type == Type::complex128; }
constexpr bool is_double(Type type) { return type == Type::float64 || type == Type::complex128; }
constexpr bool is_integer(Type type) { return type >= Type::uint8 && type <= Type::int16; }
constexpr Index size_of(Type type) {
  if (is_integer(type)) return type >= Type::uint16 ? 2 : 1;
  return Index{is_double(type) ? 8 : 4} * (is_complex(type) ? 2 : 1);
}

template <class T>
concept Element = std::is_same_v<T, float> || std::is_same_v<T, double> ||
    std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>;

template <Element T>
constexpr Type type_of = std::is_same_v<T, float>                 ? Type::float32
                         : std::is_same_v<T, double>              ? Type::float64
                         : std::is_same_v<T, std::complex<float>> ? Type::complex64
                                                                  : Type::complex128;

struct Box;

/// An array that is read or written box by box, such as one in a file or a database. Values are dense, in C
/// order and of the type that the plan names. Several threads may call at once, and no two write to one
/// chunk. An exception ends the job and reaches its caller.
class BIGFFT_API ArrayStore {
 public:
  virtual ~ArrayStore();
  /// The shape of its chunks, to which boxes keep. Empty if any box will do.
  virtual Shape chunks() const { return {}; }
  /// An input needs the first, and an output the second. The defaults throw InvalidArgument.
  virtual void read(const Box& box, void* values);
  virtual void write(const Box& box, const void* values);
};

/// A pointer to pageable, pinned or device memory, or a store. A pointer's element type is checked unless it
/// is `void`.
template <class Void>
struct Pointer {
  Void* address = nullptr;
  std::optional<Type> type{};
  ArrayStore* store = nullptr;

  Pointer(ArrayStore& array) : store(&array) {}
  Pointer(Void* untyped) : address(untyped) {}
  Pointer(std::nullptr_t) {}
  template <class T>
  requires Element<std::remove_const_t<T>> && std::is_convertible_v<T*, Void*> Pointer(T* typed)
      : address(typed), type(type_of<std::remove_const_t<T>>) {}
};
using Input = Pointer<const void>;
using Output = Pointer<void>;

/// The indices begin[a] <= i < end[a] along each axis a.
struct Box {
  Shape begin{};
  Shape end{};

  Index extent(std::size_t axis) const { return end[axis] - begin[axis]; }
  Shape shape() const {
    Shape extents(begin.size());
    for (std::size_t axis = 0; axis < extents.size(); ++axis) extents[axis] = extent(axis);
    return extents;
  }
  /// The number of elements.
  Index size() const {
    Index count = 1;
    for (std::size_t axis = 0; axis < begin.size(); ++axis) count *= extent(axis);
    return count;
  }
  bool operator==(const Box&) const = default;
};

constexpr int all_gpus = -1;

struct Options {
  Backend backend = Backend::automatic;
  /// CUDA device number. Default: the current device; the MPI calls take the node's GPUs in turn.
  std::optional<int> gpu{};
  /// CPU threads. 0: as many as this process may run on.
  int threads = 0;
  /// Cap in bytes on tile buffers plus the workspace, on the CPU or on each GPU. 0: from free memory.
  Index device_memory = 0;
  /// Cap in bytes on the library's host buffers. 0: from available memory and the cgroup's limit.
  Index host_memory = 0;
  /// A folder. With it, a job on arrays that does not fit `host_memory` goes through an unnamed file there.
  std::string scratch{};
  /// In place of `gpu`: several that share each job, or `{all_gpus}`. Device arrays must be on the first.
  std::vector<int> gpus{};
};

/// Bytes that the library holds. The caller's arrays are not counted.
struct Memory {
  Index device_bytes = 0;     ///< Tile buffers plus workspace: what `device_memory` caps.
  Index workspace_bytes = 0;  ///< The FFT library's part of `device_bytes`.
  Index host_bytes = 0;       ///< What `host_memory` caps. Includes `device_bytes` on the CPU back end.
  Index scratch_bytes = 0;    ///< Disk space besides the output.
  Index overhead_bytes = 0;   ///< What cuFFT holds outside the budget; known once its plans are made.
  bool operator==(const Memory&) const = default;
};

/// One engine's part of a pass.
struct EngineReport {
  std::string name{};  ///< Such as "cuda:0" or "cpu".
  Index tiles = 0;
  double seconds = 0;  ///< For which it was busy with them.
};

/// One sweep over the data, or all those of a pass that is repeated. Times are 0 until it has run.
struct PassReport {
  std::vector<int> axes{};    ///< Transformed in this pass.
  std::string description{};  ///< Its steps and stores, in words.
  Index tiles = 0;
  Shape tile{};
  Index bytes = 0;  ///< Read plus written.
  double seconds = 0;
  /// How long each stage was busy. It waited for the others during the rest of `seconds`.
  double read_seconds = 0;
  double compute_seconds = 0;
  double write_seconds = 0;
  int busy_ranks = 0;  ///< Those that get a tile.
  Shape grid{};        ///< Into how many shares each axis is cut; empty if they are no grid.
  /// What the rank with the largest share fetches from other ranks and sends to them: with how many for any
  /// one array, in how many pieces, and their bytes.
  Index peers = 0;
  Index messages = 0;
  Index message_bytes = 0;
  Index link_bytes = 0;  ///< Between the host and the GPU, both ways.
  Index disk_bytes = 0;  ///< Read from and written to files, stores and scratch, before any compression.
  /// Each GPU, and the CPU if it takes a part. GPUs that share the work on one tile count its pieces.
  std::vector<EngineReport> engines{};
};

/// A number or a list that a job finds, such as a peak's shift.
struct Result {
  std::string name{};
  std::variant<double, bool, std::vector<double>, Shape, std::complex<double>,
               std::vector<std::complex<double>>>
      value{};
  bool per_axis = false;  ///< One value for each transformed axis, ascending.
  Index rows = 0;         ///< Above 0, a list is this many lists of one length, one after the other.
  std::string unit{};     ///< If it is known, such as "um" or "1/um".
};

struct Results : std::vector<Result> {
  using std::vector<Result>::vector;

  /// Zero, or empty, if there is no such result.
  template <class Value>
  const Value& get(std::string_view name) const {
    for (const Result& result : *this) {
      if (result.name == name) return std::get<Value>(result.value);
    }
    static const Value none{};
    return none;
  }
};

/// What a job needs and, once it has run, what it took.
struct Report {
  Backend backend = Backend::cpu;
  int ranks = 1;
  std::vector<PassReport> passes{};  ///< Of the outermost level that has to split.
  Memory memory{};                   ///< The largest of any rank.
  bool workspace_is_bound = false;   ///< No GPU was there to ask, so cuFFT's need is an upper bound.
  Index resumed_tiles = 0;
  double seconds = 0;
  std::optional<double> error{};  ///< Relative L2 error of the verified samples.
  Results results{};
  /// What the job says of its input and results. A warning starts with "warning:".
  std::vector<std::string> messages{};
};

struct Progress {
  int pass = 0;  ///< From 0.
  int passes = 0;
  Index bytes_done = 0;  ///< Over all passes, on this rank.
  Index bytes_total = 0;
  Index iteration = 0;  ///< From 0, in a job that repeats some of its passes.
  Index iterations = 1;
};

/// Called often, on the calling thread. To cancel, throw: the exception reaches the caller once the tiles
/// in flight have stopped.
using Monitor = std::function<void(const Progress&)>;

}  // namespace bigfft
