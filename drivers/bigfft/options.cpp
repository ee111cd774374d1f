#include "options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>

#include <bigfft/errors.hpp>

namespace bigfft::command {
namespace {

namespace po = boost::program_options;

bool is_command(const std::string& word) {
  return word != FileTransform::operation_name &&
         std::ranges::count(commands(), word, &OperationInfo::name) != 0;
}

std::string why_stray(const std::string& word) {
  if (is_command(word)) return fmt::format("the command comes first: bigfft {} ...", word);
  if (word.starts_with('-'))
    return fmt::format("unexpected '{}': options are whole words after two dashes", word);
  return fmt::format("unexpected '{}': it is neither a command nor the value of an option", word);
}

std::string why_unknown(const std::string& option, const std::string& command) {
  std::vector<std::string> takers;
  std::vector<std::string> longer;
  std::string alike;
  for (const OperationInfo& other : commands()) {
    for (const Parameter& parameter : parameters_of(other)) {
      const std::string known = option_of(parameter.name);
      if (known == option) takers.push_back(invocation_of(other.name));
      if (other.name == command && known.starts_with(option)) longer.push_back(known);
      if (other.name == command && known.starts_with(option.substr(0, 8))) alike = known;
    }
  }
  if (takers.empty() && longer.empty())
    return fmt::format("there is no option {}{}", option, alike.empty() ? "" : ", but there is " + alike);
  if (takers.empty())
    return fmt::format("there is no option {}: write {} in full", option, fmt::join(longer, " or "));
  return fmt::format("{} does not apply to '{}', only to '{}'", option, invocation_of(command),
                     fmt::join(takers, "', '"));
}

void read_positional(const std::string& word, const std::vector<Parameter>& parameters,
                     Arguments& arguments) {
  const auto parameter = std::ranges::find(parameters, true, &Parameter::positional);
  if (parameter == parameters.end() || word.starts_with('-')) throw po::error(why_stray(word));
  if (arguments.has(parameter->name)) {
    throw po::error(
        fmt::format("unexpected '{:.80}': the {} is one word in quotes, and an option has one value", word,
                    parameter->name));
  }
  arguments.values.emplace(parameter->name, word);
}

/// Throws po::error.
void read_options(const std::vector<std::string>& words, Arguments& arguments) {
  using namespace po::command_line_style;
  if (std::ranges::count(words, "--") != 0) throw po::error(why_stray("--"));
  po::options_description description;
  const std::vector<Parameter> parameters = parameters_of(command_named(arguments.command));
  for (const Parameter& parameter : parameters) {
    const std::string name = option_of(parameter.name).substr(2);
    parameter.kind == Parameter::Kind::flag
        ? description.add_options()(name.c_str(), "")
        : description.add_options()(name.c_str(), po::value<std::string>());
  }
  // With no short options, a value may be a negative number.
  const po::parsed_options parsed = po::command_line_parser(words)
                                        .options(description)
                                        .style(allow_long | long_allow_adjacent | long_allow_next)
                                        .allow_unregistered()
                                        .run();
  for (const po::option& option : parsed.options) {
    const std::string& name = option.string_key;
    if (name.empty()) {
      read_positional(option.original_tokens.at(0), parameters, arguments);
      continue;
    }
    if (option.unregistered) throw po::error(why_unknown("--" + name, arguments.command));
    const std::string value = option.value.empty() ? "true" : option.value[0];
    if (!option.value.empty() && (value.empty() || value.starts_with("--"))) {
      throw po::error(fmt::format("--{} needs a value, and '{}' is not one", name, value));
    }
    std::string parameter = name;
    std::ranges::replace(parameter, '-', '_');
    if (arguments.has(parameter) && !std::ranges::find(parameters, parameter, &Parameter::name)->repeats)
      throw po::error(fmt::format("--{} is given twice", name));
    arguments.values.emplace(parameter, value);
  }
}

}  // namespace

Arguments read_arguments(std::vector<std::string> words) {
  Arguments arguments;
  if (!words.empty() && is_command(words[0])) {
    arguments.command = words[0];
    words.erase(words.begin());
  }
  try {
    read_options(words, arguments);
  } catch (const po::error& error) {
    throw InvalidArgument(fmt::format("{}; see '{} --help'", error.what(), invocation_of(arguments.command)));
  }
  return arguments;
}

std::vector<Parameter> parameters_of(const OperationInfo& command) {
  using enum Parameter::Kind;
  const char* group = "Messages";
  std::vector<Parameter> all = command.parameters;
  if (command.name != "generate") {
    all.push_back({"report", path, "FILE",
                   command.name == "info"
                       ? "write the list as JSON; - is standard output"
                       : "write passes, memory, times and results as JSON; - is standard output",
                   group});
  }
  all.insert(all.end(), {{"quiet", flag, "", "say nothing but errors", group},
                         {"help", flag, "", "show this text", group},
                         {"version", flag, "", "show the version", group}});
  return all;
}

std::string invocation_of(const std::string& command) {
  return command == FileTransform::operation_name ? "bigfft" : "bigfft " + command;
}

std::string option_of(std::string parameter) {
  std::ranges::replace(parameter, '_', '-');
  return "--" + parameter;
}

std::string with_options(std::string text) {
  if (text.find('`') == std::string::npos) return text;
  for (const OperationInfo& command : commands()) {
    for (const Parameter& parameter : command.parameters) {
      const std::string marked = '`' + parameter.name + '`';
      for (std::size_t at = 0; (at = text.find(marked, at)) != std::string::npos;)
        text.replace(at, marked.size(), option_of(parameter.name));
    }
  }
  return text;
}

}  // namespace bigfft::command
