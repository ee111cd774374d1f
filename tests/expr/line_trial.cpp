#include "line_trial.hpp"

#include <algorithm>
#include <cstring>
#include <numbers>
#include <random>

#include "expr/cuda/kernel.hpp"
#include "expr/interpreter.hpp"

namespace bigfft::test {
using namespace detail;

namespace {

using Exact = std::complex<long double>;

Exact element_at(const std::byte* at, Type type) {
  return with_precision(type, [&](auto real) {
    std::array<decltype(real), 2> parts{};
    std::memcpy(parts.data(), at, size_of(type));
    return Exact(parts[0], parts[1]);
  });
}

void set_element(std::byte* at, Type type, Exact value) {
  with_precision(type, [&](auto real) {
    using Real = decltype(real);
    const std::array parts{static_cast<Real>(value.real()), static_cast<Real>(value.imag())};
    std::memcpy(at, parts.data(), size_of(type));
  });
}

template <class Body>
void for_each_place(const Box& box, const Body& body) {
  const Tiling places(box, Shape(box.end.size(), 1));
  for (Index i = 0; i < places.count(); ++i) body(places[i].begin);
}

/// A transform's matrix, as NumPy and SciPy define it.
class Definition {
 public:
  explicit Definition(const Transform& step) : step_(step), n_(step.length), turns_(step.period() * 4) {
    for (std::size_t i = 0; i < turns_.size(); ++i)
      turns_[i] = std::polar(1.0L, 2 * std::numbers::pi_v<long double> * i / turns_.size());
  }

  Exact term(Index k, Index j, Exact x) const {
    if (step_.is_dft()) {
      if (step_.direction == Direction::forward) return x * std::conj(turn(4 * k * j));
      const Exact product = x * turn(4 * k * j);
      return !step_.real ? product : product.real() * (j == 0 || 2 * j == n_ ? 1 : 2);
    }
    const TrigRule rule = step_.trig_rule();
    const int shift = rule.sine ? 2 : 0;
    const Exact wave =
        turn((2 * k + (rule.type <= 2 ? shift : 1)) * (2 * j + (rule.type % 2 == 1 ? shift : 1)));
    const auto is_end = [&](Index i, int type) {
      return rule.type == 1 ? !rule.sine && (i == 0 || i == n_ - 1)
                            : rule.type == type && i == (rule.sine ? n_ - 1 : 0);
    };
    const long double root = step_.orthogonal ? std::numbers::sqrt2_v<long double> : 1;
    return x * (rule.sine ? wave.imag() : wave.real()) * (is_end(j, 3) ? root : 2) /
           (is_end(k, 2) ? root : 1);
  }

 private:
  Exact turn(Index count) const { return turns_[count % turns_.size()]; }

  Transform step_;
  Index n_;
  std::vector<Exact> turns_;
};

void transform_directly(const Transform& step, const View& from, const View& to) {
  const Definition definition(step);
  for_each_place(with_range(to.box, step.axis, 0, 1), [&](const Shape& start) {
    std::vector<Exact> line(step.before.to);
    for (Index j = 0; j < step.before.to; ++j) {
      if (const Index source = step.before.source(j); source >= 0)
        line[j] = element_at(from.at(start) + source * from.strides[step.axis], from.type);
    }
    for (Index i = 0; i < step.after.to; ++i) {
      Exact sum;
      const Index k = step.after.source(i);
      for (Index j = 0; k >= 0 && j < step.before.to; ++j) sum += definition.term(k, j, line[j]);
      set_element(to.at(start) + i * to.strides[step.axis], to.type,
                  sum * static_cast<long double>(step.scale));
    }
  });
}

std::vector<View> views_in(const std::vector<int>& arrays, const std::vector<View>& views) {
  std::vector<View> list(arrays.size());
  std::ranges::transform(arrays, list.begin(), [&](int array) { return views[array]; });
  return list;
}

struct Distance {
  long double differences = 0;
  long double sizes = 0;

  void add(Exact actual, Exact expected) {
    differences += std::norm(actual - expected);
    sizes += std::norm(expected);
  }
  double relative() const {
    return differences == 0 ? 0 : std::isnan(differences) ? HUGE_VAL : std::sqrt(differences / sizes);
  }
};

}  // namespace

LineTrial::LineTrial(std::string name, Job job, const Options& options)
    : name_(std::move(name)), job_(std::move(job)) {
  const int axis = job_.transforms()[0].axis;
  Index bytes = 256;
  for (const Array& array : job_.arrays) {
    Shape origin(array.shape.size(), options.origin);
    origin[axis] = 0;
    View view = dense_view(nullptr, array.type, box_at(origin, array.shape));
    const Index row = array.shape.back() * size_of(array.type);
    for (std::size_t i = 0; i + 1 < origin.size(); ++i)
      view.strides[i] = view.strides[i] / row * (row + options.row_padding * size_of(real_of(array.type)));
    views_.push_back(view);
    offsets_.push_back(bytes);
    bytes += aligned(view.strides[0] * array.shape[0] + 1);
  }
  for (const Reduce* reduce : job_.reductions()) {
    sums_offsets_.push_back(bytes);
    bytes += 8 * expr::doubles_on_card(reduce->reduction);
  }
  // All bits set make a NaN, which shows wherever a gap is read.
  memory_.assign(sums_offsets_.empty() ? bytes : sums_offsets_[0], std::byte{0xff});
  memory_.resize(bytes);
  std::mt19937 random(bytes);
  std::uniform_real_distribution<double> uniform(-1, 1);
  for (const View& view : views_in(job_.inputs, views_at(memory_.data())))
    for_each_place(view.box, [&](const Shape& at) {
      set_element(view.at(at), view.type, {uniform(random), uniform(random)});
    });
  in_place_ = options.in_place;
  kernel_ = CardLines::plan({axis, job_.steps, job_.outputs, views_}, options.limits, options.tuning);
}

std::vector<View> LineTrial::views_at(std::byte* base) const {
  std::vector<View> views = views_;
  for (std::size_t i = 0; i < views.size(); ++i) views[i].data = base + offsets_[i];
  if (in_place_) views[job_.outputs[0]].data = views[job_.inputs[0]].data;
  return views;
}

CardLines::Launch LineTrial::launch(std::byte* base) const {
  std::vector<double*> sums(sums_offsets_.size());
  std::ranges::transform(sums_offsets_, sums.begin(),
                         [&](Index at) { return reinterpret_cast<double*>(base + at); });
  return kernel().launch(views_at(base), job_.arguments, sums);
}

double LineTrial::error(std::vector<std::byte> after) const {
  std::vector<std::byte> right = memory_;
  const std::vector<View> expected = views_at(right.data());
  double error = 0;
  std::size_t reductions = 0;
  for (const Step& step : job_.steps) {
    const std::vector<View> inputs = views_in(step.inputs, expected);
    if (const auto* transform = step.as<Transform>()) {
      transform_directly(*transform, inputs[0], expected[step.outputs[0]]);
    } else if (const auto* pointwise = step.as<Pointwise>()) {
      expr::Interpreter interpreter(pointwise->formula, job_.rank() - 1);
      interpreter.set_numbers(job_.arguments);
      interpreter.apply(inputs, views_in(step.outputs, expected));
    } else {
      const expr::Reduction& reduction = step.as<Reduce>()->reduction;
      std::vector<double> sums(reduction.sums());
      std::vector<double> merged = sums;
      expr::Interpreter(reduction, job_.rank() - 1).reduce(inputs, inputs[0].box, sums.data());
      auto* states = reinterpret_cast<double*>(after.data() + sums_offsets_[reductions++]);
      for (Index i = 0; i < expr::states_on_card(reduction); ++i)
        reduction.merge(merged.data(), states + i * reduction.sums());
      std::fill_n(states, expr::doubles_on_card(reduction), 0);
      Distance distance;
      for (std::size_t i = 0; i < sums.size(); ++i) distance.add(merged[i], sums[i]);
      error = std::max(error, distance.relative());
    }
  }
  const std::vector<View> actual = views_at(after.data());
  for (const int output : job_.outputs) {
    const View& view = actual[output];
    Distance distance;
    for_each_place(view.box, [&](const Shape& at) {
      distance.add(element_at(view.at(at), view.type), element_at(expected[output].at(at), view.type));
      std::memcpy(view.at(at), memory_.data() + (view.at(at) - after.data()), size_of(view.type));
    });
    error = std::max(error, distance.relative());
  }
  return after != memory_ ? HUGE_VAL : error / (is_double(views_[0].type) ? 0x1p-52 : 0x1p-23);
}

}  // namespace bigfft::test
