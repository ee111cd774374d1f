#include "engines/engine.hpp"

namespace bigfft::detail {

void call_function(const Job& job, const Step& step, const std::vector<View>& views, void* stream) {
  const std::vector<int> own_axes = inverse_order(job.caller_axes);
  const auto tiles = [&](const std::vector<int>& arrays) {
    std::vector<TileView> list;
    for (const int array : arrays) {
      const View& view = views[array];
      const Box box{picked(view.box.begin, own_axes), picked(view.box.end, own_axes)};
      list.push_back({view.data, view.type, box, picked(view.strides, own_axes), stream});
      for (Index& stride : list.back().strides) stride /= size_of(view.type);
    }
    return list;
  };
  step.as<Map>()->function(tiles(step.inputs), tiles(step.outputs));
}

std::vector<View> views_of(const std::vector<int>& arrays, const std::vector<View>& views) {
  std::vector<View> chosen;
  chosen.reserve(arrays.size());
  for (const int array : arrays) chosen.push_back(views[array]);
  return chosen;
}

}  // namespace bigfft::detail
