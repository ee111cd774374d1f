#include "formats/zarr/documents.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include <bigfft/errors.hpp>

#include "formats/bytes.hpp"
#include "formats/json_attributes.hpp"
#include "formats/zarr/texts.hpp"
#include "stores/file.hpp"

namespace bigfft::detail::formats::zarr {
namespace {

namespace fs = std::filesystem;

/// Python writes these bare, which JSON forbids. While a document is edited, they are marked strings.
constexpr std::array<std::string_view, 3> bare_numbers{"NaN", "Infinity", "-Infinity"};

std::string marked(std::string_view number) { return fmt::format(R"("\u0000bare {}")", number); }

std::string with_bare_numbers_marked(std::string_view text) {
  std::string result;
  for (bool in_string = false; !text.empty();) {
    const auto* bare = std::ranges::find_if(
        bare_numbers, [&](std::string_view number) { return !in_string && text.starts_with(number); });
    const bool is_bare = bare != bare_numbers.end();
    const std::string_view part = text.substr(0, is_bare ? bare->size() : text[0] == '\\' ? 2 : 1);
    in_string ^= part == "\"";
    result += is_bare ? marked(part) : std::string(part);
    text.remove_prefix(part.size());
  }
  return result;
}

/// Unlike `parse_json`, this skips nothing, since the document is written back.
Json read_for_editing(const fs::path& file) {
  constexpr Index most_bytes = 16 * MiB;
  constexpr int most_depth = 64;
  constexpr Index most_tokens = Index{1} << 19;
  const std::string text = read_bytes(file, 0, most_bytes + 1);
  Index tokens = 0;
  const auto within_limits = [&](int depth, Json::parse_event_t /*event*/, const Json& /*value*/) {
    if (std::ssize(text) <= most_bytes && depth <= most_depth && ++tokens <= most_tokens) return true;
    throw InvalidArgument(fmt::format("{} is too large to update; write to a new store", file.string()));
  };
  Json document = Json::parse(with_bare_numbers_marked(text), within_limits, false);
  if (!document.is_object()) refuse_damaged(file.string(), "it is not a JSON object");
  return document;
}

void write_document(const fs::path& file, const Json& document) {
  std::string text = document.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
  for (const std::string_view number : bare_numbers) {
    const std::string mark = marked(number);
    // Padded, so that the rest of the text need not move.
    for (auto at = text.find(mark); at != std::string::npos; at = text.find(mark, at))
      text.replace(at, mark.size(), fmt::format("{:>{}}", number, mark.size()));
  }
  write_whole_file(file, std::as_bytes(std::span(text)));
}

/// With no fill value, since xarray would take that for missing.
Json array_in_version_2(const ArrayDocument& array) {
  const Json blosc{{"id", "blosc"}, {"cname", "lz4"}, {"clevel", 5}, {"shuffle", 1}, {"blocksize", 0}};
  return {{"zarr_format", 2},
          {"shape", array.shape},
          {"chunks", array.chunk},
          {"dtype", array.is_text ? "|O" : array.number.code()},
          {"order", "C"},
          {"compressor", array.is_packed ? blosc : Json()},
          {"filters", array.is_text ? Json::array({{{"id", varying_texts}}}) : Json()},
          {"fill_value", nullptr},
          {"dimension_separator", "/"}};
}

/// Its chunks have the same names and bytes as in version 2.
Json array_in_version_3(const ArrayDocument& array) {
  const auto part = [](const char* name, const Json& configuration) {
    return Json{{"name", name}, {"configuration", configuration}};
  };
  Json codecs =
      Json::array({part("bytes", {{"endian", std::endian::native == std::endian::big ? "big" : "little"}})});
  if (array.is_packed) {
    codecs.push_back(part("blosc", {{"cname", "lz4"},
                                    {"clevel", 5},
                                    {"shuffle", "shuffle"},
                                    {"typesize", array.number.size},
                                    {"blocksize", 0}}));
  }
  Json document{{"zarr_format", 3},
                {"node_type", "array"},
                {"shape", array.shape},
                {"data_type", array.number.name()},
                {"chunk_grid", part("regular", {{"chunk_shape", array.chunk}})},
                {"chunk_key_encoding", part("v2", {{"separator", "/"}})},
                {"fill_value", array.number.complex ? Json::array({0, 0}) : Json(0)},
                {"codecs", codecs},
                {"attributes", array.attributes}};
  if (array.is_text) {
    document["data_type"] = "string";
    document["fill_value"] = "";
    document["codecs"][0] = part(varying_texts, Json::object());
  }
  if (array.dimensions.size() == array.shape.size()) document["dimension_names"] = array.dimensions;
  return document;
}

}  // namespace

Documents::Documents(fs::path store) : store_(std::move(store)), is_version_3_(store_has("zarr.json")) {}

bool Documents::store_has(const fs::path& place) const {
  std::error_code absent;
  return !store_.empty() && fs::exists(fs::symlink_status(store_ / place, absent));
}

Json Documents::current(const fs::path& file) const {
  if (const auto changed = files_.find(file); changed != files_.end()) return changed->second;
  return store_has(file) ? read_for_editing(store_ / file) : Json();
}

void Documents::add_array(const fs::path& place, const ArrayDocument& array) {
  arrays_.insert(place);
  if (is_version_3_) {
    files_[place / "zarr.json"] = array_in_version_3(array);
    return;
  }
  files_[place / ".zarray"] = array_in_version_2(array);
  Json& attributes = files_[place / ".zattrs"] = array.attributes;
  if (array.dimensions.size() == array.shape.size()) attributes["_ARRAY_DIMENSIONS"] = array.dimensions;
}

void Documents::add_values(const fs::path& place, const std::vector<double>& values, bool whole,
                           const Attributes& attributes, const std::vector<std::string>& dimension) {
  const Shape shape(dimension.size(), std::ssize(values));
  add_array(place, {shape, shape, number_of(whole ? Scalar::i64 : Scalar::f64), false,
                    attributes_as_json(attributes), dimension});
  const Shape integers = whole ? Shape(values.begin(), values.end()) : Shape();
  const auto bytes = whole ? std::as_bytes(std::span(integers)) : std::as_bytes(std::span(values));
  values_[place].assign(bytes.begin(), bytes.end());
}

void Documents::add_texts(const fs::path& place, const std::vector<std::string>& texts) {
  const Shape shape{std::ssize(texts)};
  add_array(place,
            {.shape = shape, .chunk = shape, .dimensions = {place.filename().string()}, .is_text = true});
  const std::string chunk = chunk_of_texts(texts);
  const auto bytes = std::as_bytes(std::span(chunk));
  values_[place].assign(bytes.begin(), bytes.end());
}

void Documents::add_group(const fs::path& place) {
  for (fs::path group = place; !store_has(group); group = group.parent_path()) {
    files_.try_emplace(
        group / (is_version_3_ ? "zarr.json" : ".zgroup"),
        is_version_3_ ? Json{{"zarr_format", 3}, {"node_type", "group"}} : Json{{"zarr_format", 2}});
    if (group.empty()) return;
  }
}

Json Documents::group_attributes(const fs::path& place) const {
  const Json attributes =
      is_version_3_ ? Json(member(current(place / "zarr.json"), "attributes")) : current(place / ".zattrs");
  return attributes.is_object() ? attributes : Json::object();
}

void Documents::set_group_attributes(const fs::path& place, const Json& attributes) {
  if (!is_version_3_) {
    files_[place / ".zattrs"] = attributes;
    return;
  }
  Json document = current(place / "zarr.json");
  document["attributes"] = attributes;
  files_[place / "zarr.json"] = std::move(document);
}

bool Documents::is_consolidated(const fs::path& group) const {
  const Json document = current(group / (is_version_3_ ? "zarr.json" : ".zmetadata"));
  return member(is_version_3_ ? member(document, "consolidated_metadata") : document, "metadata").is_object();
}

void Documents::consolidate(const fs::path& group) {
  if (!is_consolidated(group)) return;
  const fs::path file = group / (is_version_3_ ? "zarr.json" : ".zmetadata");
  Json document = current(file);
  Json& copies = (is_version_3_ ? document["consolidated_metadata"] : document)["metadata"];
  for (const auto& [path, changed] : files_) {
    const fs::path inner = path.lexically_relative(group);
    if (path == file || *inner.begin() == ".." || path.filename() == ".zmetadata") continue;
    Json& copy = copies[(is_version_3_ ? inner.parent_path() : inner).string()] = changed;
    // The copies are one flat list, in which a group has an empty list of its own.
    if (is_version_3_ && text_of(member(copy, "node_type")) == "group")
      copy["consolidated_metadata"] = {
          {"kind", "inline"}, {"must_understand", false}, {"metadata", Json::object()}};
  }
  files_[file] = std::move(document);
}

void Documents::start_consolidating() {
  if (store_.empty() && files_.contains(".zgroup"))
    files_[".zmetadata"] = {{"zarr_consolidated_format", 1}, {"metadata", Json::object()}};
}

void Documents::consolidate() {
  std::set<fs::path> groups;
  for (fs::path place : arrays_) {
    while (!place.empty()) groups.insert(place = place.parent_path());
  }
  for (const fs::path& group : groups) consolidate(group);
}

std::vector<fs::path> Documents::write(const fs::path& folder) const {
  std::set<fs::path> nodes, documents;
  for (const auto& [file, document] : files_) {
    fs::path inner = folder;
    for (const fs::path& part : file.parent_path()) make_folder(inner /= part);
    // An earlier try may have described it for another store.
    for (const char* name : {"zarr.json", ".zmetadata", ".zgroup", ".zarray", ".zattrs"}) {
      if (!files_.contains(file.parent_path() / name)) fs::remove(inner / name);
    }
    write_document(folder / file, document);

    // An array moves whole, as does a new group. The documents of the store's own groups come last.
    fs::path moved;
    for (auto part = file.begin(); part != file.end() && store_has(moved) && !arrays_.contains(moved); ++part)
      moved /= *part;
    (moved == file ? documents : nodes).insert(moved);
  }
  for (const auto& [place, bytes] : values_) write_whole_file(folder / place / "0", bytes);
  std::vector<fs::path> moves(nodes.begin(), nodes.end());
  moves.insert(moves.end(), documents.begin(), documents.end());
  return moves;
}

}  // namespace bigfft::detail::formats::zarr
