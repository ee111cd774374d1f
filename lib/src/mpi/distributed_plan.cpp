#include "mpi/distributed_plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>

#include "execution/arrays.hpp"
#include "mpi/mpi_team.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

std::string box_text(const Box& box) {
  return fmt::format("[{}] to [{}]", fmt::join(box.begin, ", "), fmt::join(box.end, ", "));
}

/// Ranks exchange through their own buffers, and never only queue their work.
Call among_ranks(Call call) {
  call.on_device = false;
  return call;
}

/// The job, and the values of what every rank was to give whole.
std::string fingerprint(const Call& call, Engine& engine) {
  std::string text = call.job.text();
  for (const Argument& argument : call.inputs) {
    text +=
        fmt::format("{} {} {}\n", shape_text(argument.shape), name_of(argument.type), argument.is_spectrum);
    if (!argument.address) continue;
    const View values = bind_array(dense_view(nullptr, argument.type, box_of(argument.shape)),
                                   *argument.address, {}, argument.name);
    if (engine.locate(extent_of(values).first, extent_of(values).last) == Place::device)
      throw InvalidArgument(fmt::format("the {} of an MPI plan must be in host memory", argument.name));
    text += std::to_string(std::hash<std::string_view>()(
        {reinterpret_cast<const char*>(values.data), static_cast<std::size_t>(values.bytes())}));
  }
  return text;
}

void check_within(const Box& box, const Shape& shape, const std::string& name) {
  bool valid = box.begin.size() == shape.size() && box.end.size() == shape.size();
  for (std::size_t axis = 0; valid && axis < shape.size(); ++axis) {
    valid = 0 <= box.begin[axis] && box.begin[axis] <= box.end[axis] && box.end[axis] <= shape[axis];
  }
  if (!valid)
    throw InvalidArgument(
        fmt::format("the {} box {} is not within {}", name, box_text(box), shape_text(shape)));
}

/// Every rank's box. Throws on all ranks unless they tile the array.
std::vector<Box> gather_tiling(Team& team, const Box& own, const Shape& shape, const std::string& name) {
  team.together([&] { check_within(own, shape, name); });
  const std::size_t bytes = shape.size() * sizeof(Index);
  const auto as_text = [&](const Shape& values) {
    return std::string(reinterpret_cast<const char*>(values.data()), bytes);
  };
  std::vector<Box> boxes;
  for (const std::string& text : team.gather(as_text(own.begin) + as_text(own.end))) {
    Box& box = boxes.emplace_back(own);
    std::memcpy(box.begin.data(), text.data(), bytes);
    std::memcpy(box.end.data(), text.data() + bytes, bytes);
  }
  team.together([&] {
    for (int rank = team.rank() + 1; rank < team.size(); ++rank) {
      if (const Box common = intersect(own, boxes[rank]); common.size() > 0) {
        throw InvalidArgument(fmt::format("the {} boxes of ranks {} and {} overlap in {}", name, team.rank(),
                                          rank, box_text(common)));
      }
    }
  });
  Index missing = product(shape);
  for (const Box& box : boxes) missing -= box.size();
  if (missing > 0) {
    throw InvalidArgument(fmt::format("the {} boxes leave a gap: no rank holds {} elements of {}", name,
                                      missing, shape_text(shape)));
  }
  return boxes;
}

Distribution gather_boxes(Team& team, const Call& call, const BoxChoice& choice, bool transposed) {
  const auto gather = [&](const std::vector<Argument>& arguments, bool is_output) {
    std::vector<std::vector<Box>> boxes(arguments.size());
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const Argument& argument = arguments[i];
      if (argument.address || argument.is_whole_on_every_rank) continue;
      const Box slab =
          default_box(argument.shape, transposed && argument.is_spectrum, team.rank(), team.size());
      boxes[i] =
          gather_tiling(team, choice(argument, is_output).value_or(slab), argument.shape, argument.name);
    }
    return boxes;
  };
  return {gather(call.inputs, false), gather(call.outputs, true)};
}

constexpr const char* same_plan = "they must all plan the same shape, type, axes and operation";

}  // namespace

Box default_box(const Shape& shape, bool along_second_axis, int rank, int ranks) {
  return slab_of(box_of(shape), along_second_axis && shape.size() > 1 ? 1 : 0, rank, ranks);
}

std::shared_ptr<ArrayPlan> plan_across(std::shared_ptr<Resources> resources, MPI_Comm communicator,
                                       const std::function<Call()>& describe, const BoxChoice& choice,
                                       bool transposed) {
  auto team = std::make_unique<MpiTeam>(communicator);
  std::optional<Call> call;
  std::string text;
  team->together([&] { text = fingerprint(call.emplace(among_ranks(describe())), resources->engine()); });
  team->require_same(text, same_plan);
  Distribution distribution = gather_boxes(*team, *call, choice, transposed);
  return std::make_shared<ArrayPlan>(std::move(resources), *std::move(call), std::move(team),
                                     std::move(distribution));
}

Report estimate_across(const Options& options, MPI_Comm communicator, const std::function<Call()>& describe,
                       const BoxChoice& choice, bool transposed) {
  MpiTeam team(communicator);
  std::optional<Call> call;
  team.together([&] { call.emplace(among_ranks(describe())); });
  team.require_same(call->job.text(), same_plan);
  return ArrayPlan::estimate(*call, options, team, gather_boxes(team, *call, choice, transposed));
}

}  // namespace bigfft::detail
