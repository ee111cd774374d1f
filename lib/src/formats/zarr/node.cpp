#include "formats/zarr/node.hpp"

#include <fmt/format.h>

#include <cctype>
#include <numeric>

#include <bigfft/errors.hpp>

#include "formats/bytes.hpp"
#include "formats/json_attributes.hpp"

namespace bigfft::detail::formats::zarr {
namespace {

namespace fs = std::filesystem;

constexpr Index longest_document = 16 * MiB;
constexpr Index most_chunks_in_shard = Index{1} << 24;

/// Null if there is no such file.
Json read_document(const fs::path& file) {
  if (!fs::exists(file)) return {};
  if (fs::is_directory(file)) refuse_damaged(file.string(), "it is a folder");
  const std::string text = read_bytes(file, 0, longest_document + 1);
  if (std::ssize(text) > longest_document)
    throw InvalidArgument(fmt::format("{} is past the limit of 16 MiB", file.string()));
  Json document = parse_json(text, file.string());
  if (!document.is_object()) refuse_damaged(file.string(), "it is not a JSON object");
  return document;
}

std::optional<long double> number_in(const Json& value) {
  if (value.is_boolean()) return value.get<bool>() ? 1 : 0;
  return value.is_number() ? std::optional(value.get<long double>()) : std::nullopt;
}

/// xarray writes a float as the bytes of a double, in base 64.
std::optional<long double> double_in_base_64(std::string_view text) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  if (text.size() != 12 || text.find_first_not_of(digits) != 11 || text.back() != '=') return {};
  std::uint64_t bits = 0;
  for (const char digit : text.substr(0, 10)) bits = bits << 6 | digits.find(digit);
  bits = bits << 4 | digits.find(text[10]) >> 2;
  return std::bit_cast<double>(__builtin_bswap64(bits));
}

/// A fill is one number, or the two parts of a complex one.
Attribute fill_attribute(const Json& value) {
  Attribute fill{.is_complex = value.is_array() && value.size() == 2};
  for (const Json& part : value) {
    std::optional<long double> number = number_in(part);
    if (!number) number = double_in_base_64(text_of(part));
    if (!number) number = to_number<long double>(text_of(part));
    if (!number) return {};
    fill.numbers.push_back(*number);
  }
  return fill;
}

/// Version 3 names a part by a word, or by an object with a name and a configuration.
std::string name_in(const Json& part) { return text_of(part.is_string() ? part : member(part, "name")); }
const Json& setting(const Json& part, const char* key) { return member(member(part, "configuration"), key); }

/// Some stores of version 2 keep their chunks in folders without saying so.
bool has_nested_chunks(const fs::path& folder) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (std::isdigit(static_cast<unsigned char>(entry.path().filename().string()[0])) != 0)
      return entry.is_directory();
  }
  return false;
}

std::endian order_in(const Json& codecs) {
  for (std::size_t i = 0; i < codecs.size(); ++i) {
    if (text_of(setting(item(codecs, i), "endian")) == "big") return std::endian::big;
  }
  return std::endian::little;
}

}  // namespace

Node::Node(fs::path folder) : folder_(std::move(folder)), document_(read_document(folder_ / "zarr.json")) {
  is_version_3_ = !document_.is_null();
  if (!is_version_3_) document_ = read_document(folder_ / ".zarray");
  if (!is_version_3_) attributes_ = read_document(folder_ / ".zattrs");
  is_array_ = is_version_3_ ? text_of(member(document_, "node_type")) == "array" : !document_.is_null();
  if (!document_.is_null() && number_in(member(document_, "zarr_format")) != (is_version_3_ ? 3 : 2))
    throw InvalidArgument(fmt::format("{} is of a version of Zarr other than 2 and 3", folder_.string()));
}

void Node::refuse(const std::string& fault) const {
  refuse_damaged(folder_.string(), "its description " + fault);
}

Attributes Node::plain_attributes() const {
  Attributes plain = attributes_from_json(attributes());
  // In version 2, xarray's fill is the array's own.
  const Json& own = member(document_, "fill_value");
  const bool is_own = !is_version_3_ && !own.is_null() && plain.contains("_ARRAY_DIMENSIONS");
  const Json& fill = is_own ? own : member(attributes(), "_FillValue");
  plain.erase("_FillValue");
  if (!fill.is_null()) plain["_FillValue"] = fill_attribute(fill);
  return plain;
}

const Json& Node::multiscales() const {
  const Json& ome = member(attributes(), "ome");
  return item(member(ome.is_object() ? ome : attributes(), "multiscales"), 0);
}

Shape Node::shape() const {
  const std::optional<Shape> shape = lengths_of(member(document_, "shape"));
  if (!shape) refuse("has no shape");
  return *shape;
}

std::string Node::type_name() const {
  const std::string name = name_in(member(document_, is_version_3_ ? "data_type" : "dtype"));
  return name.empty() ? "compound" : name.substr(0, 60);
}

std::optional<NumberFormat> Node::number() const {
  if (!is_version_3_) return parse_number_type(type_name());
  const Json& codecs = member(document_, "codecs");
  const Json& inner = setting(item(codecs, 0), "codecs");
  return parse_number_type((order_in(inner.is_null() ? codecs : inner) == std::endian::big ? ">" : "<") +
                           type_name());
}

std::optional<TextFormat> Node::text() const {
  const std::string name = type_name();
  if (name == "string" ||
      (name == "|O" && text_of(member(item(member(document_, "filters"), 0), "id")) == varying_texts))
    return TextFormat();
  const bool is_wide = name == "fixed_length_utf32" || name.find('U') == 1;
  if (!is_wide && name != "null_terminated_bytes" && name.find('S') != 1) return {};
  const long double bytes =
      is_version_3_ ? number_in(setting(member(document_, "data_type"), "length_bytes")).value_or(0)
                    : (is_wide ? 4.0L : 1.0L) * to_number<int>(name.substr(2)).value_or(0);
  if (bytes < 1 || bytes > most_axis_text_bytes) return {};
  const std::endian order = name[0] == '>' ? std::endian::big : order_in(member(document_, "codecs"));
  return TextFormat{static_cast<Index>(bytes), is_wide ? std::optional(order) : std::nullopt};
}

std::vector<std::string> Node::dimension_names() const {
  const Json& names =
      is_version_3_ ? member(document_, "dimension_names") : member(attributes(), "_ARRAY_DIMENSIONS");
  std::vector<std::string> texts(names.size() == shape().size() ? names.size() : 0);
  for (std::size_t i = 0; i < texts.size(); ++i) texts[i] = text_of(item(names, i));
  return texts;
}

Shape Node::grid(const Json& lengths) const {
  const std::optional<Shape> chunk = lengths_of(lengths);
  if (!chunk || chunk->size() != shape().size()) refuse("has chunks that do not fit its shape");
  check_shape(*chunk, ("chunk of " + folder_.string()).c_str());
  return *chunk;
}

std::vector<std::byte> Node::fill() const {
  const NumberFormat whole = number().value();
  NumberFormat part = number_of(whole.scalar);
  part.byte_swapped = whole.byte_swapped;
  const auto bytes_for = [&](const Json& value) {
    const std::string text = text_of(value);
    std::uint64_t bits = 0;
    if (text.starts_with("0x") && part.size <= 8 &&
        std::from_chars(&text[2], &text[text.size()], bits, 16).ec == std::errc{}) {
      NumberFormat word = number_of(integer_scalar(part.size, false));
      word.byte_swapped = part.byte_swapped;
      return stored_bytes(word, bits);
    }
    const std::optional<long double> given =
        value.is_string() ? to_number<long double>(text) : number_in(value);
    if (!given && !value.is_null()) refuse("has a fill value that is not a number");
    return stored_bytes(part, given.value_or(0));
  };
  const Json& value = member(document_, "fill_value");
  std::vector<std::byte> bytes = bytes_for(whole.complex && value.is_array() ? item(value, 0) : value);
  if (whole.complex) std::ranges::copy(bytes_for(item(value, 1)), std::back_inserter(bytes));
  return bytes;
}

void Node::read_version_2(Layout& layout) const {
  layout.file_shape = layout.chunk = grid(member(document_, "chunks"));
  const std::string order = text_of(member(document_, "order"));
  if (order != "C" && order != "F") refuse("gives no order");
  if (order == "F") std::ranges::reverse(layout.order);
  const std::string separator = text_of(member(document_, "dimension_separator"));
  if (separator == "/" || (separator.empty() && has_nested_chunks(folder_))) layout.separator = '/';
  for (const Json& filter : member(document_, "filters")) {
    if (const std::string name = text_of(member(filter, "id")); name != varying_texts || !text())
      layout.codecs.push_back(codec_named(name, folder_));
  }
  if (const Json& compressor = member(document_, "compressor"); !compressor.is_null())
    layout.codecs.push_back(codec_named(text_of(member(compressor, "id")), folder_));
}

/// Returns the codecs of the chunks within.
const Json& Node::read_sharding(const Json& codec, Layout& layout) const {
  layout.chunk = grid(setting(codec, "chunk_shape"));
  if (!std::ranges::equal(layout.file_shape, layout.chunk,
                          [](Index outer, Index inner) { return outer % inner == 0; }))
    refuse("has chunks that do not fit its shards");
  if (product(layout.file_shape) / product(layout.chunk) > most_chunks_in_shard)
    throw InvalidArgument(fmt::format("{} is past the limit of 2^24 chunks in a shard", folder_.string()));
  const Json& index = setting(codec, "index_codecs");
  if (name_in(item(index, 0)) != "bytes" || index.size() > 2 ||
      (index.size() == 2 && name_in(item(index, 1)) != "crc32c"))
    refuse("has a shard index that is not plain");
  layout.sharding = {text_of(setting(codec, "index_location")) != "start", index.size() == 2,
                     order_in(index)};
  return setting(codec, "codecs");
}

void Node::read_version_3(Layout& layout) const {
  const auto refuse_unread = [&](const std::string& what) {
    throw InvalidArgument(fmt::format("{} uses {:.100}, which bigfft does not read", folder_.string(), what));
  };
  const Json& chunks = member(document_, "chunk_grid");
  if (name_in(chunks) != "regular") refuse_unread(fmt::format("the chunk grid '{}'", name_in(chunks)));
  if (!member(document_, "storage_transformers").empty()) refuse_unread("a storage transformer");
  layout.file_shape = layout.chunk = grid(setting(chunks, "chunk_shape"));

  const Json& keys = member(document_, "chunk_key_encoding");
  layout.keys_start_with_c = name_in(keys) == "default";
  if (!layout.keys_start_with_c && name_in(keys) != "v2")
    refuse_unread(fmt::format("the chunk keys '{}'", name_in(keys)));
  const std::string separator = text_of(setting(keys, "separator"));
  layout.separator = separator == "/" || (separator.empty() && layout.keys_start_with_c) ? '/' : '.';

  const Json& outer = member(document_, "codecs");
  const bool sharded = outer.size() == 1 && name_in(item(outer, 0)) == "sharding_indexed";
  bool has_bytes = false;
  for (const Json& codec : sharded ? read_sharding(outer[0], layout) : outer) {
    const std::string name = name_in(codec);
    if (name == "sharding_indexed") refuse_unread("shards that are nested, or have codecs of their own");
    if (name == "transpose" && !has_bytes) {
      const Shape order = lengths_of(setting(codec, "order")).value_or(Shape());
      const std::vector<int> before = layout.order;
      if (order.size() != before.size() || !std::ranges::is_permutation(order, before))
        refuse("has a transposition that does not fit its shape");
      for (std::size_t i = 0; i < order.size(); ++i) layout.order[i] = before[order[i]];
    } else if ((name == "bytes" || (name == varying_texts && text())) && !has_bytes) {
      has_bytes = true;
    } else {
      layout.codecs.push_back(codec_named(name, folder_));
    }
  }
  if (!has_bytes) refuse("does not say how values become bytes");
}

Layout Node::layout() const {
  Layout layout{.folder = fs::weakly_canonical(folder_), .order = std::vector<int>(shape().size())};
  if (number()) layout.fill = fill();
  std::iota(layout.order.begin(), layout.order.end(), 0);
  is_version_3_ ? read_version_3(layout) : read_version_2(layout);
  if (layout.codecs.size() > 8) refuse("has more than 8 codecs");
  return layout;
}

}  // namespace bigfft::detail::formats::zarr
