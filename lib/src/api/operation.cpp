#include <fmt/format.h>

#include <bigfft/task.hpp>

#include "operations/description.hpp"

namespace bigfft {

const std::vector<OperationInfo>& operations() {
  static const std::vector<OperationInfo> all = [] {
    std::vector<OperationInfo> list;
    for (const detail::Description& description : detail::descriptions()) {
      if (!description.summary.empty() && !description.has_own_arrays &&
          description.name != FileTransform::operation_name)
        list.push_back(description.info());
    }
    return list;
  }();
  return all;
}

Operation Operation::named(std::string_view name) {
  const detail::Description& description = detail::description_of(name);
  if (description.summary.empty())
    throw InvalidArgument(fmt::format("a {} cannot be made from its name", name));
  Operation operation(description.name, description.defaults);
  for (const detail::Setter& parameter : description.parameters) {
    if (parameter.give) parameter.give(description.address(operation.settings_), nullptr);
  }
  return operation;
}

Operation& Operation::set(std::string_view parameter, std::string_view value) {
  const detail::Description& description = detail::description_of(name_);
  detail::setter_named(description.parameters, parameter, name_).set(description.address(settings_), value);
  return *this;
}

Operation& Operation::give(std::string_view parameter, const Operand& operand) {
  const detail::Description& description = detail::description_of(name_);
  const detail::Setter& setter = detail::setter_named(description.parameters, parameter, name_);
  if (!setter.give) throw InvalidArgument(fmt::format("`{}` is not an array", parameter));
  setter.give(description.address(settings_), &operand);
  return *this;
}

}  // namespace bigfft
