#pragma once

#include <map>
#include <set>

#include "formats/json.hpp"
#include "formats/stored_array.hpp"

namespace bigfft::detail::formats::zarr {

struct ArrayDocument {
  Shape shape{};
  Shape chunk{};
  NumberFormat number{};
  bool is_packed = false;  ///< With Blosc.
  Json attributes = Json::object();
  std::vector<std::string> dimensions{};  ///< One for each axis, or none.
  bool is_text = false;                   ///< It then has no `number`.
};

/// The JSON files that new arrays add to a store or change in it. They are written in a folder of their own,
/// and the store is only read. Places are paths within either; the root's is empty.
class Documents {
 public:
  /// `store` is empty for a new one, which gets version 2 as the most programs read that.
  explicit Documents(std::filesystem::path store);

  bool is_version_3() const { return is_version_3_; }
  bool is_consolidated(const std::filesystem::path& group = {}) const;
  bool store_has(const std::filesystem::path& place) const;

  void add_array(const std::filesystem::path& place, const ArrayDocument& array);
  /// A coordinate, or with no dimension a scalar.
  void add_values(const std::filesystem::path& place, const std::vector<double>& values, bool whole,
                  const Attributes& attributes, const std::vector<std::string>& dimension);
  /// A coordinate that is text.
  void add_texts(const std::filesystem::path& place, const std::vector<std::string>& texts);
  /// Adds it and its parents, where the store lacks them.
  void add_group(const std::filesystem::path& place);
  Json group_attributes(const std::filesystem::path& place) const;
  void set_group_attributes(const std::filesystem::path& place, const Json& attributes);

  /// Gives a new store consolidated metadata, if it is a group.
  void start_consolidating();
  /// Brings the store's consolidated metadata up to date with all that was added.
  void consolidate();
  /// Returns what must move from `folder` to the store.
  std::vector<std::filesystem::path> write(const std::filesystem::path& folder) const;

 private:
  /// As changed here, or else as in the store. Null if there is none.
  Json current(const std::filesystem::path& file) const;
  void consolidate(const std::filesystem::path& group);

  std::filesystem::path store_;
  bool is_version_3_;
  std::map<std::filesystem::path, Json> files_;
  std::map<std::filesystem::path, std::vector<std::byte>> values_;  ///< The one chunk of each small array.
  std::set<std::filesystem::path> arrays_;
};

}  // namespace bigfft::detail::formats::zarr
