#pragma once

#include "operations/shared/pipeline_state.hpp"

namespace bigfft::detail {

/// The value of one expression of a program. Throws InvalidArgument, which quotes the text.
PipelineValue formula_on(const Grid& grid, std::string_view text,
                         const std::map<std::string, PipelineValue>& arrays);

/// Throws InvalidArgument if it is past a program's limit for one array.
void check_formula_size(const PipelineValue& value, const std::string& step);

}  // namespace bigfft::detail
