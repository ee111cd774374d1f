#include "operations/description.hpp"
#include "operations/shared/basics.hpp"

namespace bigfft::detail {
namespace {

Recipe operator_recipe(const Operator& function, const Subject& subject) {
  const Field& field = subject.field;
  const std::vector<Transform> forward = forward_transforms(field.shape, field.type, FieldGrid(field).axes());
  if (!function) throw InvalidArgument("the operator is an empty function");
  const Map map{.name = "operator",
                .function = [function](const auto& /*in*/, const auto& out) { function(out[0]); },
                .whole_axes = checked_whole_axes(field.whole_axes, field.shape),
                .in_place = true};
  Job job;
  const int spectrum = job.transform(job.input({field.shape, field.type, "input"}), forward);
  job.output(job.transform(job.map(map, {spectrum}, 1)[0], undoing(forward)));
  return recipe_of(std::move(job));
}

}  // namespace

Description describe_operator() {
  return described(operator_recipe, {.spacing = Description::Spacing::cells, .keeps_axis_order = true});
}

}  // namespace bigfft::detail
