#include "files/table.hpp"

#include <fmt/format.h>

#include <utility>

namespace bigfft::detail {

void write_csv(const Results& columns, const std::function<void(std::string_view)>& append) {
  constexpr std::size_t block = 1 << 16;
  std::string csv;
  for (const Result& column : columns) {
    if (!std::holds_alternative<double>(column.value)) csv += column.name + ',';
  }
  const std::size_t rows = std::get<std::vector<double>>(columns.at(0).value).size();
  for (std::size_t row = 0; row < rows; ++row) {
    csv.back() = '\n';
    if (csv.size() >= block) append(std::exchange(csv, {}));
    for (const Result& column : columns) {
      if (const auto* counts = std::get_if<Shape>(&column.value)) {
        fmt::format_to(std::back_inserter(csv), "{},", counts->at(row));
      } else if (const auto* values = std::get_if<std::vector<double>>(&column.value)) {
        fmt::format_to(std::back_inserter(csv), "{},", values->at(row));
      }
    }
  }
  csv.back() = '\n';
  append(csv);
}

}  // namespace bigfft::detail
