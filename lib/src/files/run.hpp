#pragma once

#include <bigfft/files.hpp>

#include "execution/team.hpp"

namespace bigfft::detail {

/// `bigfft::run` for any team.
FileResult run_on_files(Team& team, const FileJob& job, const FileOperation& operation,
                        const Options& options, const Monitor& monitor);

}  // namespace bigfft::detail
