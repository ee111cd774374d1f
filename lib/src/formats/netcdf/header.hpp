#pragma once

#include "formats/stored_array.hpp"

namespace bigfft::detail::formats::netcdf {

struct Variable {
  std::string name{};
  std::vector<std::size_t> dimensions{};
  Shape shape{};
  Attributes attributes{};
  std::optional<NumberFormat> number{};  ///< Nothing for text.
  Index offset = 0;
  bool has_records = false;
};

struct Header {
  std::vector<std::string> dimension_names{};
  std::vector<Variable> variables{};
  std::map<std::string, std::size_t, std::less<>> positions{};  ///< In `variables`, by name.
  /// A record holds one index of the first axis of every variable that has records.
  Index record_bytes = 0;

  /// Null if there is none.
  const Variable* find(std::string_view name) const;
};

/// The netCDF library reads a file that is cut short as zeros, and does not say where values lie.
Header read_header(const std::filesystem::path& path);

}  // namespace bigfft::detail::formats::netcdf
