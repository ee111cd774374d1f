#pragma once

#include "invocation.hpp"

namespace bigfft::command {

/// Throws InvalidArgument if the report could not be written, or would take the place of data.
void check_report_path(const Invocation& invocation);

/// Writes the JSON report, if one was asked for.
void write_report(const Invocation& invocation, const FileResult& result);
void write_report(const Invocation& invocation, const std::string& text);

/// One line for each, as in "energy = [0.5, 0.25]".
std::string results_text(const Results& results);

}  // namespace bigfft::command
