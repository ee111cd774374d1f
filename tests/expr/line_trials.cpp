#include <fmt/format.h>

#include "line_trial.hpp"
#include "operations/shared/basics.hpp"

namespace bigfft::test {
using namespace detail;

namespace {

constexpr CardLimits large_card{227 * KiB, 228 * KiB, 2048};

/// Each trial takes the next axis and, in turn, the next precision, card and padding.
class TrialList {
 public:
  std::vector<LineTrial> trials;

  /// `build` appends steps to an input of this length, and returns the output or -1.
  void add(const std::string& name, Index length, bool is_complex_input,
           const std::function<int(Job&, int axis)>& build, LineTrial::Options options = {}) {
    const std::size_t number = trials.size();
    const int axis = static_cast<int>(number % 3);
    const Type real = number % 4 == 3 ? Type::float64 : Type::float32;
    Shape shape = length > 100 ? Shape{1, 2, 3} : Shape{2, 3, 11};
    shape[axis] = length;
    Job job;
    job.input({shape, is_complex_input ? complex_of(real) : real});
    job.arguments = {0.75};
    if (const int output = build(job, axis); output >= 0) job.outputs.insert(job.outputs.begin(), output);
    if (number % 2 == 0 || length > 1000) options.limits = large_card;
    options.row_padding = static_cast<Index>(number % 5 / 2);
    options.origin = 2;
    trials.emplace_back(fmt::format("{} of {}, trial {}", name, length, number), std::move(job), options);
  }

  void add_single(const std::string& name, const Transform& step, bool is_complex_input,
                  const LineTuning& tuning = {}) {
    add(name, step.before.from, is_complex_input,
        [&](Job& job, int axis) { return job.transform(0, along(axis, step)); }, {.tuning = tuning});
  }

  void add_filter(const std::string& name, const Transform& step, bool is_complex_input) {
    add(name, step.before.from, is_complex_input,
        [&](Job& job, int axis) {
          const int spectrum = job.transform(0, along(axis, step));
          const expr::Expr gain =
              1 / (expr::number(0) + cos(expr::index(0)) + expr::index(1) + sqrt(expr::index(2)) + 1);
          return job.transform(job.pointwise("gain", widened(job[spectrum]) * gain),
                               undoing(along(axis, step)));
        },
        {.in_place = true});
  }

  static Transform along(int axis, Transform step) {
    step.axis = axis;
    return step;
  }
};

Transform forward(Index length, bool real, Kind kind = Kind::dft) {
  return forward_transform(0, length, real, kind);
}

void add_plain_transforms(TrialList& list) {
  for (const Index length : {1, 2, 7, 45, 49, 64, 250, 1024})
    list.add_single("complex", forward(length, false), true);
  list.add_single("three stages", undoing(forward(336, false)), true,
                  {.threads_per_line = 50, .largest_radix = 8});
  for (const Index length : {2, 35, 60, 90}) {
    list.add_single("real", forward(length, true), false);
    list.add_single("real inverse", undoing(forward(length, true)), true);
  }
  list.add_filter("complex filter", forward(96, false), true);
  list.add_filter("real filter", forward(128, true), false);
}

void add_maps(TrialList& list) {
  for (const Boundary boundary : {Boundary::zero, Boundary::wrap, Boundary::reflect}) {
    Transform step = forward(48, boundary != Boundary::wrap);
    step.before = {.from = 19, .to = 48, .offset = -5, .boundary = boundary, .filled = 45};
    list.add_single("padded", step, !step.real);
    step = undoing(forward(48, step.real));
    step.after = {.from = 48, .to = 53, .offset = -3, .boundary = boundary};
    list.add_single("extended", step, true);
  }
  Transform step = forward(40, false);
  step.after = {.from = 40, .to = 13, .head = 7};
  list.add_filter("truncated", step, true);
  step = forward(72, true);
  step.before.from = 33;
  list.add_filter("free space", step, false);
}

void add_cosines_and_sines(TrialList& list) {
  for (const Kind kind :
       {Kind::dct1, Kind::dct2, Kind::dct3, Kind::dct4, Kind::dst1, Kind::dst2, Kind::dst3, Kind::dst4}) {
    const int change = kind == Kind::dct1 ? 1 : kind == Kind::dst1 ? -1 : 0;
    Transform step = forward(21 + change, false, kind);
    step.orthogonal = true;
    list.add_single("odd cosine or sine", step, kind >= Kind::dst3);
    list.add_single("even cosine or sine", forward(48 + change, false, kind), false);
  }
  list.add_filter("between walls", forward(80, false, Kind::dct2), false);
}

void add_programs(TrialList& list) {
  const auto sum = [](Job& job, expr::Reduction::Kind kind, const std::vector<expr::Expr>& values, int over,
                      Index bins = 1) {
    job.reduce({.reduction = {.kind = kind, .bins = bins}}, values, Array(job.arrays[over]));
  };
  for (const bool is_wide : {false, true}) {
    list.add("quotients of extreme values", 6, false, [&](Job& job, int axis) {
      const expr::Expr x = is_wide ? widened(job[0]) : job[0];
      const double tiny = is_wide ? 1e-310 : 1e-39;
      const double huge = is_wide ? 5e307 : 1e38;
      const expr::Expr zero = x - abs(x) * where(x < 0, -1, 1);
      const expr::Expr one = x * 3 / 3;
      const expr::Expr sum = x * tiny / ((x + 2) * tiny) + x * huge / ((x + 2) * huge) +
                             maximum(-1, minimum(x / zero, 1)) + x / (1 / zero) + equal(one, x);
      return job.transform(job.pointwise("quotients", sum), forward_transform(axis, 6, true));
    });
  }
  list.add("more sums than shared memory holds for each thread", 64, false, [&](Job& job, int axis) {
    std::vector<expr::Expr> columns(70);
    for (int i = 0; i < std::ssize(columns); ++i) columns[i] = widened(job[0]) + i;
    sum(job, expr::Reduction::Kind::sum, columns, 0);
    return job.transform(0, forward_transform(axis, 64, true));
  });
  list.add("a round of deconvolution", 25, true,
           [&](Job& job, int axis) {
             Transform step = forward_transform(axis, 48, true);
             step.before = {.from = 41, .to = 48, .offset = -2};
             Transform back = undoing(step);
             back.after.offset = 3;
             const int blurred = job.transform(0, back);
             const int image = job.input(Array(job.arrays[blurred]));
             const int ratio = job.pointwise("ratio", job[image] / (2 + job[blurred]));
             job.outputs.push_back(ratio);
             sum(job, expr::Reduction::Kind::sum, {widened(job[ratio] * job[ratio]), 1}, ratio);
             return job.transform(ratio, step);
           },
           {.in_place = true});
  list.add("a product of two fields", 24, true, [&](Job& job, int axis) {
    const Transform step = forward_transform(axis, 24, false);
    Array weights = job.arrays[0];
    weights.shape[axis] = weights.shape[2] = 1;
    const int weight = job.input(weights);
    const int slope =
        job.transform(job.pointwise("slope", job[0] * expr::index(axis) * job[weight]), undoing(step));
    const int field = job.transform(0, undoing(step));
    return job.transform(job.pointwise("product", job[slope] * job[field] + job[weight]), step);
  });
  list.add("few shells", 45, true, [&](Job& job, int axis) {
    const int spectrum = job.transform(0, forward_transform(axis, 45, false));
    const expr::Expr z = widened(job[spectrum]);
    const expr::Expr position = sqrt(FrequencyAxis{45, 0.3}.squared(axis) + expr::index(2));
    sum(job, expr::Reduction::Kind::bins, {position, 2, real(z * conj(z)), real(z)}, spectrum, 6);
    return -1;
  });
  list.add("shells", 60, false, [&](Job& job, int axis) {
    const int spectrum = job.transform(0, forward_transform(axis, 60, true));
    const expr::Expr power = real(widened(job[spectrum]) * conj(widened(job[spectrum])));
    sum(job, expr::Reduction::Kind::bins, {expr::index(axis) * 41 + expr::index(2), 1, power}, spectrum,
        1200);
    sum(job, expr::Reduction::Kind::highest, {power}, spectrum);
    return -1;
  });
}

}  // namespace

std::vector<LineTrial> line_trials() {
  TrialList list;
  add_plain_transforms(list);
  add_maps(list);
  add_cosines_and_sines(list);
  add_programs(list);
  return std::move(list.trials);
}

}  // namespace bigfft::test
