#include "operations/description.hpp"

namespace bigfft::detail {

OperationInfo Description::info() const {
  return {name,
          summary,
          example,
          {parameters.begin(), parameters.end()},
          spacing != Spacing::unused,
          output != Output::table};
}

Recipe recipe_of(Job job) {
  const auto arguments = [&](const std::vector<int>& arrays) {
    std::vector<Argument> list;
    for (const int number : arrays) {
      const Array& array = job.arrays[number];
      list.push_back({array.name, array.shape, array.type});
      if (array.values) list.back().address = array.values.get();
    }
    return list;
  };
  Recipe recipe{{.inputs = arguments(job.inputs), .outputs = arguments(job.outputs)}};
  recipe.call.job = std::move(job);
  return recipe;
}

std::string edges_text(Boundary boundary) {
  return "edges " + boundary_names.at(static_cast<std::size_t>(boundary));
}

}  // namespace bigfft::detail
