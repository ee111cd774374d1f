#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numbers>

#include "geometry/fast_size.hpp"
#include "operations/description.hpp"
#include "operations/registration/matching.hpp"

namespace bigfft::detail {
namespace {

/// An axis with fewer cells says nothing of a shift along it.
constexpr Index shortest_registered = 4;
/// A match is not clear if its shift may be off by more cells than this.
constexpr double most_doubt = 1.0 / 3;

/// What a shift by cubic splines does to the mode with this many radians for each cell.
expr::Expr spline_response(const expr::Expr& k, const expr::Expr& shift) {
  const expr::Expr first_tap = rounded(shift - 0.5) - 1;
  expr::Expr taps;
  for (int tap = 0; tap < 4; ++tap) {
    const expr::Expr distance = abs(first_tap + tap - shift);
    const expr::Expr weight = pow(maximum(2 - distance, 0), 3) - 4 * pow(maximum(1 - distance, 0), 3);
    taps = taps + weight * exp(complex(0, -k * (first_tap + tap)));
  }
  return taps / (4 + 2 * cos(k));
}

/// The moving field, as `scipy.ndimage.shift` with mirrored ends gives it, and 0 where it has no data.
int moved_field(Job& job, const FieldPair& pair, const std::vector<expr::Expr>& shift) {
  // A spline's weights have fallen to single precision's rounding by then.
  constexpr Index margin = 12;
  Shape padded = pair.shape;
  for (const int axis : pair.axes) padded[axis] = fast_size_above(padded[axis] + 2 * margin);
  std::vector<Transform> forward = forward_transforms(padded, pair.type, pair.axes);
  std::vector<Transform> inverse = undoing(forward);
  for (Transform& step : forward)
    step.before = {pair.shape[step.axis], step.length, -margin, Boundary::reflect};
  for (Transform& step : inverse) step.after = {step.length, pair.shape[step.axis], margin};
  expr::Expr response = 1, has_data = 1, stays = 1;
  for (std::size_t i = 0; i < shift.size(); ++i) {
    const int axis = pair.axes[i];
    const expr::Expr k = expr::index(axis) * (2 * std::numbers::pi / static_cast<double>(padded[axis]));
    response = response * stored_as(spline_response(k, shift[i]), complex_of(pair.type));
    const double half = static_cast<double>(pair.shape[axis]) / 2;
    has_data = has_data & stored_as(abs(expr::index(axis) - shift[i] + (0.5 - half)) <= half, pair.type);
    stays = stays & equal(shift[i], 0);
  }
  const int spectrum = job.transform(pair.arrays[1], forward);
  const int moved = job.transform(job.pointwise("shift", job[spectrum] * response), inverse);
  return job.pointwise("edges", where(stays, job[pair.arrays[1]], where(has_data, job[moved], 0)));
}

/// "3" or "3,0": a batch's indices along the axes that have several.
std::string batch_text(const Shape& batches, Index batch) {
  Shape indices;
  for (auto length = batches.rbegin(); length != batches.rend(); batch /= *length++) {
    if (*length > 1) indices.insert(indices.begin(), batch % *length);
  }
  return fmt::format("{}", fmt::join(indices, ","));
}

std::string why_unclear(double doubt) {
  return std::isfinite(doubt) ? fmt::format("the best shift may be off by {:.1f} cells", doubt)
                              : "other shifts fit about as well";
}

void say_shifts(const Shape& batches, const char* noun, const std::vector<double>& doubts, Report& report) {
  constexpr Index most_lines = 50;
  const Shifts found = Shifts::from(report.results);
  const Index count = std::ssize(found.clear);
  Index unclear = 0;
  for (Index batch = 0; batch < count; ++batch) {
    const std::string which = count > 1 ? fmt::format(" of {} {}", noun, batch_text(batches, batch)) : "";
    if (found.clear[batch] && count <= most_lines) {
      report.messages.push_back(fmt::format("the shift{} is {} cells, with a match of {:.2f}", which,
                                            fmt::join(found.shifts[batch], ","), found.match[batch]));
    } else if (!found.clear[batch] && unclear++ < most_lines) {
      report.messages.push_back(fmt::format("warning: the match{} is not clear, as {}; it is not moved",
                                            which, why_unclear(doubts[batch])));
    }
  }
  if (count > most_lines)
    report.messages.push_back(
        fmt::format("{} of {} matches are clear; the report has their shifts", count - unclear, count));
}

/// `outcome` gives how far a batch's shift may be off, its correlation, and that shift.
void report_shifts(const expr::Formula& outcome, const char* noun, const Job& job,
                   std::span<const double> numbers, Report& report) {
  const Shape in_job = job.separate.empty() ? Shape(job.rank(), 1) : job.separate;
  const Shape batches = picked(in_job, inverse_order(job.caller_axes));
  const Tiling in_order(box_of(batches), Shape(batches.size(), 1));
  std::vector<double> shifts, match, doubts;
  Shape clear;
  for (Index batch = 0; batch < in_order.count(); ++batch) {
    const Shape indices = picked(in_order[batch].begin, job.caller_axes);
    Index place = 0;
    for (int axis = 0; axis < job.rank(); ++axis) place = place * in_job[axis] + indices[axis];
    const std::vector<double> values = outcome.evaluate(numbers.subspan(place * job.numbers, job.numbers));
    doubts.push_back(values[0]);
    clear.push_back(values[0] < most_doubt ? 1 : 0);
    match.push_back(std::isfinite(values[1]) ? values[1] : 0);
    shifts.insert(shifts.end(), values.begin() + 2, values.end());
  }
  report.results = {
      {.name = "shifts", .value = std::move(shifts), .per_axis = true, .rows = in_order.count()},
      {"clear", std::move(clear)},
      {"match", std::move(match)}};
  say_shifts(batches, noun, doubts, report);
}

int axis_of_frames(const std::string& along, const Subject& subject) {
  const Shape& shape = subject.field.shape;
  if (subject.axis_named) return checked_axis(subject.axis_named("along", along), shape);
  try {
    return checked_axis(static_cast<int>(parse_integer(along, -std::ssize(shape), std::ssize(shape) - 1)),
                        shape);
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(fmt::format("`along` {:.40}: {}", along, error.what()));
  }
}

void check_frames_axis(int along, const std::vector<int>& axes, const Shape& shape) {
  std::vector<int> others = axes;
  std::ranges::sort(others);
  if (std::erase(others, along) != 0) {
    throw InvalidArgument(fmt::format(
        "`along` names axis {}, which is transformed, so it cannot also count the frames{}", along,
        others.empty() ? ""
                       : fmt::format("; to line up its slices, give `axes` {}", fmt::join(others, ","))));
  }
  if (shape[along] == 1)
    throw InvalidArgument(fmt::format("`along` names axis {}, which has only one frame", along));
}

/// Adds the inputs, and says which batches have a shift of their own.
FieldPair pair_in(Job& job, const Subject& subject, const std::vector<int>& axes, std::optional<int> along) {
  const Field& field = subject.field;
  FieldPair pair{field.shape, field.type};
  std::ranges::copy_if(axes, std::back_inserter(pair.axes),
                       [&](int axis) { return field.shape[axis] >= shortest_registered; });
  if (pair.axes.empty())
    throw InvalidArgument(fmt::format("register needs an axis of at least {} cells", shortest_registered));
  job.separate.assign(field.shape.size(), 1);
  for (int axis = 0; axis < std::ssize(field.shape); ++axis) {
    if (field.shape[axis] == 1 || std::ranges::count(pair.axes, axis) != 0) continue;
    if (std::ranges::count(axes, axis) == 0 && (!along || axis == along || has(subject.series_axes, axis))) {
      job.separate[axis] = field.shape[axis];
    } else {
      pair.channels.push_back(axis);
    }
  }
  if (product(job.separate) == 1) job.separate.clear();
  Array second{field.shape, field.type, along ? "first frame" : "second input"};
  if (along) second.shape[*along] = 1;
  pair.arrays = {job.input({field.shape, field.type, "input"}), job.input(second)};
  if (along) std::swap(pair.arrays[0], pair.arrays[1]);
  return pair;
}

Recipe registration_recipe(const Registration& registration, const Subject& subject) {
  std::vector<int> axes = FieldGrid(subject.field).axes();
  if (is_complex(subject.field.type))
    throw InvalidArgument("register takes real values; register their magnitudes, or use correlate");
  if (registration.paired == !registration.along.empty()) {
    throw InvalidArgument(
        "give either `with`, an array to line up with the input, or `along`, the axis of a movie's frames");
  }
  std::optional<int> along;
  if (!registration.paired) {
    along = axis_of_frames(registration.along, subject);
    check_frames_axis(*along, axes, subject.field.shape);
  }
  Job job;
  const FieldPair pair = pair_in(job, subject, axes, along);
  const FieldPair mended = without_fixed_pixels(job, pair);
  const RoughMatch rough = search_for_match(job, mended);
  const RefinedShift refined = refine_past_overlays(job, mended, rough);
  const expr::Expr doubt = where(rough.is_clear, refined.doubt, HUGE_VAL);
  std::vector<expr::Expr> shift = refined.shift;
  // In thousandths, so that a frame that has not moved is left exactly as it is.
  for (expr::Expr& part : shift) part = where(doubt < most_doubt, rounded(part * 1000) / 1000, 0);
  if (subject.wants_output && !registration.shifts_only) job.output(moved_field(job, pair, shift));

  Recipe recipe = recipe_of(std::move(job));
  std::vector<expr::Expr> outcome{doubt, rough.correlation};
  std::ranges::sort(axes);
  for (const int axis : axes) {
    const auto at = std::ranges::find(pair.axes, axis);
    outcome.push_back(at != pair.axes.end() ? shift[at - pair.axes.begin()] : 0);
    if (at == pair.axes.end() && pair.shape[axis] > 1)
      recipe.choices.push_back(fmt::format("no shift along axis {}, which is too short to show one", axis));
  }
  Call& call = recipe.call;
  call.conclude = [formula = expr::Formula(outcome), noun = along ? "frame" : "batch"](
                      const Job& planned, const std::vector<double>& numbers, Report& report) {
    report_shifts(formula, noun, planned, numbers, report);
  };
  if (along) {
    // The first frame is a corner of the caller's one array.
    call.inputs[1].shape = pair.shape;
    call.named = {{call.inputs[0]}, call.outputs};
    recipe.choices.push_back(fmt::format("each frame along axis {} against the first", *along));
  }
  return recipe;
}

/// A first axis that nothing labels can be that of the frames, if it leaves pictures.
std::vector<int> axes_of_a_frame(void* settings, Subject& subject) {
  const std::string& along = static_cast<const Registration*>(settings)->along;
  const std::vector<int>& axes = subject.field.axes;
  if (along.empty() || axes.size() < 3 || has(subject.space_axes, axes[0]) ||
      axis_of_frames(along, subject) != axes[0])
    return {};
  return {axes.begin() + 1, axes.end()};
}

}  // namespace

Description describe_register() {
  return described(
      registration_recipe,
      {.summary = "Line up two arrays, or the frames of a movie, to a fraction of a cell",
       .example = "--in movie.tif --along t --out steady.tif",
       .parameters =
           {second_field("with", &Registration::paired, "the array to move onto the input"),
            parameter("along", &Registration::along, "AXIS",
                      "move each frame along this axis onto the first, with one shift for all its channels"),
            flag("shifts_only", &Registration::shifts_only, "find the shifts, and move nothing")
                .on_arrays_only()},
       .output = Description::Output::same_quantity,
       .implied_axes = axes_of_a_frame,
       .output_is_optional = true});
}

}  // namespace bigfft::detail
