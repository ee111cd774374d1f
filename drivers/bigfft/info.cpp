#include "info.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "console.hpp"

namespace bigfft::command {
namespace {

std::string axis_text(const AxisInfo& axis) {
  std::string text = axis.name.empty() && !axis.step ? "?" : axis.name;
  if (axis.step)
    text += fmt::format("{}{:.8g}{}{}", text.empty() ? "" : " by ", *axis.step, axis.unit.empty() ? "" : " ",
                        axis.unit);
  return text;
}

}  // namespace

std::string info_text(const std::vector<ArrayInfo>& arrays) {
  std::string text = arrays.empty() ? "no numeric arrays\n" : "";
  for (const ArrayInfo& array : arrays) {
    std::string line = fmt::format("{}  {} {}", array.name, fmt::join(array.shape, "x"), array.type);
    std::vector<std::string> axes(array.axes.size());
    std::ranges::transform(array.axes, axes.begin(), axis_text);
    if (std::ranges::count(axes, "?") < std::ssize(axes))
      line += fmt::format("  ({})", fmt::join(axes, ", "));
    std::ranges::replace(line, '\n', ' ');
    text += printable(line) + '\n';
  }
  return text;
}

std::string info_json(const FileJob& job, const std::vector<ArrayInfo>& arrays) {
  using Json = nlohmann::ordered_json;
  Json list = Json::array();
  for (const ArrayInfo& array : arrays) {
    const auto for_axes = [&](const auto& value_of) {
      Json values = Json::array();
      for (const AxisInfo& axis : array.axes) values.push_back(value_of(axis));
      return std::ranges::all_of(values, &Json::is_null) ? Json() : values;
    };
    const auto text = [](const std::string& value) { return value.empty() ? Json() : Json(value); };
    list.push_back(
        {{"name", array.name},
         {"shape", array.shape},
         {"type", array.type},
         {"spacing", for_axes([](const AxisInfo& axis) { return axis.step ? Json(*axis.step) : Json(); })},
         {"units", for_axes([&](const AxisInfo& axis) { return text(axis.unit); })},
         {"axis_names", for_axes([&](const AxisInfo& axis) { return text(axis.name); })}});
  }
  const Json report{{"version", version()}, {"input", job.input.string()}, {"arrays", list}};
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace bigfft::command
