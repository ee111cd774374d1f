#include "support/random_pipeline.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "support/gpu.hpp"
#include "support/reference.hpp"

namespace bigfft::test {
namespace {

Grid random_grid(Random& random, Index elements) {
  const Field field = random.field(elements);
  return {field.shape, field.type, field.axes};
}

/// An output is a weighted sum of the inputs, reversed along the whole axes, times a pattern of the position.
struct Mixing {
  std::vector<std::vector<double>> weights;  ///< For each output, for each input.
  std::vector<int> reversed;

  void operator()(const std::vector<TileView>& in, const std::vector<TileView>& out) const {
    for (std::size_t i = 0; i < out.size(); ++i)
      (in[0].stream != nullptr ? on_gpu(in, out[i], weights[i]) : on_cpu(in, out[i], weights[i]));
  }

  void on_cpu(const std::vector<TileView>& in, const TileView& out, const std::vector<double>& weight) const {
    const Shape shape = out.box.shape();
    Shape from;
    for_each_index(whole(shape), [&](const Shape& index) {
      from = index;
      for (const int axis : reversed) from[axis] = shape[axis] - 1 - index[axis];
      Index position = 0;
      for (std::size_t axis = 0; axis < shape.size(); ++axis)
        position = position * 3 + out.box.begin[axis] + index[axis];
      Complex sum = 0;
      for (std::size_t j = 0; j < in.size(); ++j)
        sum += weight[j] * load(in[j].data, in[j].type, offset_of(from, in[j].strides));
      store(out.data, out.type, offset_of(index, out.strides), sum * (0.5 + position % 7 / 7.0));
    });
  }

  void on_gpu(const std::vector<TileView>& in, const TileView& out, const std::vector<double>& weight) const {
    gpu::Mix mix{};
    mix.is_double = is_double(out.type);
    mix.parts = is_complex(out.type) ? 2 : 1;
    mix.rank = static_cast<int>(out.strides.size());
    mix.inputs = static_cast<int>(in.size());
    std::ranges::copy(out.box.begin, mix.begin);
    std::ranges::copy(out.box.shape(), mix.shape);
    std::ranges::copy(weight, mix.weights);
    for (const int axis : reversed) mix.reversed[axis] = true;
    for (int j = 0; j <= mix.inputs; ++j) {
      const TileView& tile = j < mix.inputs ? in[j] : out;
      mix.data[j] = tile.data;
      std::ranges::copy(tile.strides, mix.strides[j]);
    }
    gpu::queue_mix(mix, out.stream);
  }
};

TileView view_of(Tensor& tensor) {
  return {tensor.values.data(), Type::complex128, whole(tensor.shape), tensor.strides};
}

}  // namespace

RandomPipeline::RandomPipeline(Random& random, Index elements, int most_steps)
    : pipeline_(random_grid(random, elements)) {
  const Grid& grid = pipeline_.grid();
  text_ = test::text(Field{grid.shape, grid.type, grid.axes});
  add_input(random);
  for (Index step = random.between(0, most_steps); step > 0; --step) {
    if (random.one_in(5)) add_input(random);
    random.one_in(3) ? add_map(random) : add_transform(pick(random));
  }
  for (Index left = random.between(1, 4); left > 0; --left) {
    const std::size_t from = pick(random);
    pipeline_.output(outputs_.emplace_back(arrays_[from]).array);
    text_ += fmt::format("; output a{}", from);
  }
}

std::size_t RandomPipeline::pick(Random& random) const {
  const Index last = std::ssize(arrays_) - 1;
  return random.between(random.one_in(2) ? 0 : std::max<Index>(0, last - 2), last);
}

void RandomPipeline::add_input(Random& random) {
  const bool spectrum = random.one_in(2);
  const Shape shape = spectrum ? pipeline_.spectrum_shape() : pipeline_.grid().shape;
  const Type type = spectrum ? pipeline_.spectrum_type() : pipeline_.grid().type;
  text_ += fmt::format("; a{} = input {}", arrays_.size(), spectrum ? "spectrum" : "field");
  arrays_.push_back({pipeline_.input(spectrum), type, random.tensor(shape, type), std::sqrt(count(shape))});
  inputs_.push_back(arrays_.back());
}

void RandomPipeline::add_transform(std::size_t from) {
  const Grid& grid = pipeline_.grid();
  const Values& source = arrays_[from];
  const bool inverse = source.array.is_spectrum();
  const Problem problem{grid.shape, grid.type, grid.axes, inverse ? Direction::inverse : Direction::forward};
  const double gain = std::pow(transform_points(grid.shape, grid.axes), inverse ? -0.5 : 0.5);
  text_ += fmt::format("; a{} = {} a{}", arrays_.size(), inverse ? "inverse" : "forward", from);
  arrays_.push_back({inverse ? pipeline_.inverse(source.array) : pipeline_.forward(source.array),
                     problem.output_type(), direct_transform(problem, source.tensor), source.scale * gain});
}

void RandomPipeline::add_map(Random& random) {
  std::vector<std::size_t> sources{pick(random)};
  const Values first = arrays_[sources[0]];
  for (int tries = 1; tries < gpu::Mix::max_inputs; ++tries) {
    const std::size_t other = pick(random);
    if (arrays_[other].array.is_spectrum() == first.array.is_spectrum()) sources.push_back(other);
  }
  const Shape& shape = first.tensor.shape;
  Mixing mixing{std::vector(random.pick({0, 1, 1, 1, 2, 3}), std::vector<double>(sources.size())),
                random.permutation(shape.size())};
  mixing.reversed.resize(std::min<std::size_t>(shape.size(), random.pick({0, 0, 0, 1, 1, 2})));
  for (std::vector<double>& weights : mixing.weights) {
    for (double& weight : weights) weight = random.real(0.5, 1.5);
  }
  text_ += fmt::format("; {} from a{} on = map of {} whole along {}", mixing.weights.size(), arrays_.size(),
                       sources, mixing.reversed);

  const auto seen = sightings_.emplace_back(std::make_shared<Sightings>());
  seen->counts.resize(count(shape));
  const auto function = [=](const std::vector<TileView>& in, const std::vector<TileView>& out) {
    mixing(in, out);
    const Shape strides = dense_strides(shape);
    const std::scoped_lock lock(seen->mutex);
    for_each_index(in[0].box, [&](const Shape& index) { ++seen->counts.at(offset_of(index, strides)); });
    for (const int axis : mixing.reversed) seen->axes_were_whole &= in[0].box.extent(axis) == shape[axis];
  };
  std::vector<Pipeline::Array> handles;
  std::vector<TileView> views;
  double scale = 0;
  for (const std::size_t source : sources) {
    handles.push_back(arrays_[source].array);
    views.push_back(view_of(arrays_[source].tensor));
    scale += arrays_[source].scale;
  }
  const auto results =
      pipeline_.map(function, handles, {static_cast<int>(mixing.weights.size()), mixing.reversed});
  std::vector<Tensor> tensors(results.size(), Tensor(shape));
  for (std::size_t i = 0; i < results.size(); ++i)
    mixing.on_cpu(views, view_of(tensors[i]), mixing.weights[i]);
  for (std::size_t i = 0; i < results.size(); ++i)
    arrays_.push_back({results[i], first.type, tensors[i], scale});
}

double RandomPipeline::allowed_error(const Values& output) const {
  const Grid& grid = pipeline_.grid();
  return std::sqrt(arrays_.size()) * tolerance(grid.type, transform_points(grid.shape, grid.axes)) *
         std::max(output.scale, output.tensor.norm());
}

std::vector<int> RandomPipeline::random_aliases(Random& random) const {
  std::vector<int> aliases(outputs_.size(), -1);
  if (random.one_in(2)) return aliases;
  for (std::size_t out = 0; out < aliases.size(); ++out) {
    for (const int in : random.permutation(inputs_.size())) {
      const bool alike = inputs_[in].array.is_spectrum() == outputs_[out].array.is_spectrum();
      if (alike && std::ranges::count(aliases, in) == 0 && !random.one_in(4)) aliases[out] = in;
    }
  }
  return aliases;
}

}  // namespace bigfft::test
