#pragma once

#include "invocation.hpp"
#include "ranks.hpp"

namespace bigfft::command {

/// The schedule of a dry run and, if a transform has awkward lengths, their cost and the fast sizes nearby.
/// All ranks call it together.
std::string plan_text(const Invocation& invocation, const FileResult& result, const Ranks& ranks);

}  // namespace bigfft::command
