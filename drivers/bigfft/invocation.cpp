#include "invocation.hpp"

namespace bigfft::command {

Invocation interpret(const Arguments& arguments) {
  Command::Values values = arguments.values;
  values.erase("quiet");
  const auto report = values.extract("report");
  if (arguments.has("out") && values.find("out")->second == "-")
    throw InvalidArgument("--out cannot be standard output; name a file");
  return {Command(arguments.command, values), report ? report.mapped() : ""};
}

}  // namespace bigfft::command
