#include "help.hpp"

#include <fmt/format.h>

#include <boost/program_options/options_description.hpp>
#include <sstream>

#include "options.hpp"

namespace bigfft::command {
namespace {

namespace po = boost::program_options;

std::string options_text(const std::vector<Parameter>& parameters) {
  constexpr unsigned columns = 100;
  constexpr unsigned help_column = 26;
  std::ostringstream text;
  for (auto next = parameters.begin(); next != parameters.end();) {
    const std::string& heading = next->group;
    po::options_description group(heading.empty() ? "Options" : heading, columns, columns - help_column);
    for (; next != parameters.end() && next->group == heading; ++next) {
      const std::string name = option_of(next->name).substr(2);
      const std::string help = with_options(next->help) + (next->repeats ? " (may be repeated)" : "");
      next->kind == Parameter::Kind::flag
          ? group.add_options()(name.c_str(), help.c_str())
          : group.add_options()(name.c_str(), po::value<std::string>()->value_name(next->placeholder),
                                help.c_str());
    }
    group.print(text << '\n', help_column);
  }
  return text.str();
}

}  // namespace

std::string help_text(const std::string& command) {
  const OperationInfo& info = command_named(command);
  const std::vector<Parameter> parameters = parameters_of(info);
  std::string text;
  if (command == FileTransform::operation_name) {
    text = "Commands, each with its own --help:\n";
    for (const OperationInfo& other : commands())
      text += fmt::format("  {:<20}{}\n", invocation_of(other.name), other.summary);
    text += '\n';
  }
  std::string required;
  for (const Parameter& parameter : parameters) {
    if (parameter.positional) required += ' ' + parameter.placeholder;
    if (parameter.required)
      required.insert(parameter.name == "in" ? 0 : required.size(),
                      fmt::format(" {} {}", option_of(parameter.name), parameter.placeholder));
  }
  return text + fmt::format(
                    "Usage: {0}{1} [options]\n\n{2}.\n\nExample: {0} {3}\n{4}\n"
                    "Exit status: 0 done, 2 refused, 1 failed, 128 + the signal's number if stopped.\n",
                    invocation_of(command), required, info.summary, info.example, options_text(parameters));
}

}  // namespace bigfft::command
