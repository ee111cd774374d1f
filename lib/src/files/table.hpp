#pragma once

#include <bigfft/types.hpp>

namespace bigfft::detail {

/// The results that are lists, all of one length, as the columns of a CSV file. It goes to `append` a block
/// at a time.
void write_csv(const Results& columns, const std::function<void(std::string_view)>& append);

}  // namespace bigfft::detail
