#include <fmt/format.h>

#include <algorithm>

#include <bigfft/errors.hpp>

#include "formats/mrc/mrc.hpp"
#include "support/text.hpp"

namespace bigfft::detail::formats::mrc {
namespace {

std::optional<int> mode_of(const NumberFormat& number) {
  for (const int mode : {0, 1, 2, 4, 6}) {
    if (number_of_mode(mode) == number) return mode;
  }
  return {};
}

/// Of columns, rows and sections. A map that was read in another order keeps it.
std::array<std::int32_t, 3> directions_of(const Metadata& metadata) {
  const std::array<std::int32_t, 3> usual{1, 2, 3};
  if (!metadata.cell || metadata.axes.size() < 3) return usual;
  std::array<std::int32_t, 3> named{};
  for (std::size_t i = 0; i < 3; ++i) named.at(i) = metadata.axes.rbegin()[i].name.c_str()[0] - 'x' + 1;
  return std::ranges::is_permutation(named, usual) ? named : usual;
}

Header header_for(const OutputDescription& output) {
  const Shape& shape = output.shape;
  const MrcCell cell = output.metadata.cell.value_or(MrcCell());
  const bool holds_images =
      shape.size() == 2 ||
      (shape.size() == 3 && (is_batch_axis(output.metadata.axes[0]) || is_named_as_stack(output.path)));
  const bool is_resampled =
      std::ranges::any_of(output.metadata.axes, [](const Axis& axis) { return axis.stride != 1; });
  const char stamp = std::endian::native == std::endian::little ? 0x44 : 0x11;
  // A lowest value above the highest says that the statistics are unknown.
  Header header{.lengths = {1, 1, 1},
                .mode = mode_of(output.number).value(),
                .samples = {1, 1, 1},
                .angles = cell.angles,
                .directions = directions_of(output.metadata),
                .lowest = 0,
                .highest = -1,
                .mean = -2,
                .space_group = holds_images        ? 0
                               : shape.size() == 3 ? 1
                                                   : 401,
                .version = 20141,
                .map = {'M', 'A', 'P', ' '},
                .machine = {stamp, stamp},
                .deviation = -1};
  for (std::size_t i = 0; i < std::min<std::size_t>(3, shape.size()); ++i) {
    const Axis& given = output.metadata.axes.rbegin()[i];
    const Axis axis = given.in_unit("angstrom").value_or(given);
    const int direction = header.directions.at(i) - 1;
    header.lengths.at(i) = static_cast<std::int32_t>(shape.rbegin()[i]);
    header.samples.at(direction) = holds_images && i == 2 ? 1 : header.lengths.at(i);
    const bool by_index = cell.origin_is_index && !is_resampled;
    if (const Index first = cell.first_indices.at(direction); by_index || (first != 0 && !is_resampled))
      header.first_indices.at(i) = static_cast<std::int32_t>(first + given.skipped);
    // A step in seconds or degrees is no voxel size.
    if (!axis.step || !(axis.unit.empty() || axis.unit == "angstrom")) continue;
    header.cell.at(direction) = static_cast<float>(std::abs(*axis.step) * header.samples.at(direction));
    if (!by_index && *axis.step > 0) header.origin.at(direction) = static_cast<float>(axis.origin);
  }
  if (shape.size() == 4) header.lengths[2] *= static_cast<std::int32_t>(shape[0]);
  write_labels(output.metadata, shape, header);
  return header;
}

struct Statistics {
  double count = 0;
  double mean = 0;
  double squares = 0;  ///< About the mean.
  float lowest = HUGE_VALF;
  float highest = -HUGE_VALF;

  void add(const Statistics& other) {
    const double shift = other.mean - mean;
    const double weight = other.count / (count + other.count);
    squares += other.squares + shift * shift * count * weight;
    mean += shift * weight;
    count += other.count;
    lowest = std::min(lowest, other.lowest);
    highest = std::max(highest, other.highest);
  }
};

/// Sums side by side, so that no addition waits for the last; and about the first value, so that a large mean
/// does not cancel the variance.
Statistics statistics_of(std::span<const float> values) {
  using Floats [[gnu::vector_size(16)]] = float;
  using Doubles [[gnu::vector_size(16)]] = double;
  const float first = values[0];
  const Floats firsts = first + Floats{};
  Floats lowest = firsts;
  Floats highest = firsts;
  std::array<Doubles, 2> sums{};
  std::array<Doubles, 2> squares{};
  const auto add = [&](const Floats four) {
    lowest = four < lowest ? four : lowest;
    highest = four > highest ? four : highest;
    const std::array offsets{Doubles{four[0], four[1]} - double{first},
                             Doubles{four[2], four[3]} - double{first}};
    sums = {sums[0] + offsets[0], sums[1] + offsets[1]};
    squares = {squares[0] + offsets[0] * offsets[0], squares[1] + offsets[1] * offsets[1]};
  };
  std::size_t i = 0;
  for (; i + 4 <= values.size(); i += 4) add(Floats{values[i], values[i + 1], values[i + 2], values[i + 3]});
  for (; i < values.size(); ++i) add(Floats{values[i], first, first, first});
  const auto total = [](const std::array<Doubles, 2>& parts) {
    return parts[0][0] + parts[0][1] + parts[1][0] + parts[1][1];
  };
  const auto count = static_cast<double>(values.size());
  const double sum = total(sums);
  return {count, first + sum / count, total(squares) - sum * sum / count,
          std::min({lowest[0], lowest[1], lowest[2], lowest[3]}),
          std::max({highest[0], highest[1], highest[2], highest[3]})};
}

class MrcStore : public OutputStore {
 public:
  using OutputStore::OutputStore;

  /// From the file, since a run that was resumed has not seen every value.
  void finish(int rank, int /*ranks*/, const std::function<void()>& tick) override {
    if (rank != 0 || description_.number.complex) return;
    const Shape& shape = description_.shape;
    const Index length = block_bytes(shape, description_.number.size) / Index{sizeof(float)};
    const Tiling runs(box_of(shape), run_shape(shape, length));
    Pool<std::vector<float>> buffers(threads_.threads(),
                                     [=] { return std::make_unique<std::vector<float>>(length); });
    Statistics all;
    constexpr Index batch = 256;
    for (Index first = 0; first < runs.count(); first += batch, tick()) {
      std::vector<Statistics> parts(std::min(batch, runs.count() - first));
      threads_.for_each(std::ssize(parts), [&](Index i) {
        buffers.with_one([&](std::vector<float>& values) {
          const Box run = runs[first + i];
          read(dense_view(reinterpret_cast<std::byte*>(values.data()), Type::float32, run));
          parts[i] = statistics_of(std::span(values).first(run.size()));
        });
      });
      for (const Statistics& part : parts) all.add(part);
    }
    Header header = header_for(description_);
    header.lowest = all.lowest;
    header.highest = all.highest;
    header.mean = static_cast<float>(all.mean);
    header.deviation = static_cast<float>(std::sqrt(std::max(0.0, all.squares) / all.count));
    const File file(site_.file, File::Mode::update);
    file.write(0, std::as_bytes(std::span(&header, 1)));
    file.sync();
  }
};

class MrcOutput : public OutputArray {
 public:
  using OutputArray::OutputArray;

  Index writer_bytes(Type type) const override {
    return OutputArray::writer_bytes(type) + block_bytes(description().shape, description().number.size);
  }
  Index create(const File& file, const std::filesystem::path& /*folder*/) const override {
    const Header header = header_for(description());
    file.write(0, std::as_bytes(std::span(&header, 1)));
    return sizeof header;
  }
  std::unique_ptr<OutputStore> open(const OutputSite& site, std::unique_ptr<Store> blocks,
                                    int writers) const override {
    return std::make_unique<MrcStore>(*this, site, std::move(blocks), writers);
  }
};

}  // namespace

std::unique_ptr<OutputArray> describe_output(OutputDescription output, std::vector<std::string>& warnings) {
  refuse_spectrum_in(output, "MRC");
  const Shape& shape = output.shape;
  if (shape.size() < 2 || shape.size() > 4 || std::ranges::max(shape) > INT32_MAX ||
      (shape.size() == 4 && shape[0] * shape[1] > INT32_MAX)) {
    throw InvalidArgument(
        fmt::format("cannot write the shape {} to {}: MRC holds 2 to 4 axes, of fewer than 2^31 columns, "
                    "rows and sections",
                    shape_text(shape), output.path.string()));
  }
  if (!output.number_was_chosen && output.number.scalar == Scalar::f64) {
    output.number = number_of(Scalar::f32, output.number.complex);
    warnings.push_back(fmt::format("MRC has no double precision, so {} holds {}", output.path.string(),
                                   output.number.name()));
  }
  if (!mode_of(output.number)) {
    throw InvalidArgument(
        fmt::format("cannot write {} to {}: MRC holds float32, int8, int16, uint16 or complex64",
                    output.number.name(), output.path.string()));
  }
  return std::make_unique<MrcOutput>(std::move(output));
}

}  // namespace bigfft::detail::formats::mrc
