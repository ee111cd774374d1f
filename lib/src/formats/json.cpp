#include "formats/json.hpp"

#include <fmt/format.h>

#include <bigfft/errors.hpp>

namespace bigfft::detail::formats {
namespace {

constexpr std::size_t most_values_in_member = 1 << 14;
constexpr std::size_t most_values_in_document = 1 << 17;

/// Builds a document, but for the members that grow too large. A parsed value takes up to 60 times its text.
class BoundedDocument : public nlohmann::json_sax<Json> {
 public:
  BoundedDocument(Json& document, const std::string& label) : next_(&document), label_(label) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
  bool string(string_t& value) override { return add(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return add(Json::value_t::object); }
  bool start_array(std::size_t /*size*/) override { return add(Json::value_t::array); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                   const Json::exception& /*why*/) override {
    return false;
  }

  bool key(string_t& name) override {
    if (skipped_levels_ > 0) return true;
    next_ = &(*open_.back())[name];
    if (open_.size() == 1) in_attributes_ = name == "attributes";
    if (open_.size() <= (in_attributes_ ? 2 : 1)) {
      levels_above_member_ = open_.size();
      values_before_member_ = values_;
    }
    return true;
  }

 private:
  bool add(Json value) {
    const bool opens = value.is_structured();
    if (skipped_levels_ == 0 && values_ - values_before_member_ == most_values_in_member) discard_member();
    if (skipped_levels_ > 0) {
      skipped_levels_ += opens ? 1 : 0;
      return true;
    }
    if (++values_ > most_values_in_document) {
      throw InvalidArgument(
          fmt::format("{} is past the limit of {} values in JSON", label_, most_values_in_document));
    }
    if (!open_.empty() && open_.back()->is_array()) next_ = &open_.back()->emplace_back();
    *next_ = std::move(value);
    if (opens) open_.push_back(next_);
    return true;
  }

  void discard_member() {
    *open_.at(levels_above_member_) = Json::value_t::discarded;
    skipped_levels_ = open_.size() - levels_above_member_;
    open_.resize(levels_above_member_);
    values_ = values_before_member_ + 1;
  }

  bool close() {
    if (skipped_levels_ > 0) {
      --skipped_levels_;
    } else {
      open_.pop_back();
    }
    return true;
  }

  Json* next_;  ///< Where the next value goes, unless that is in a list.
  const std::string& label_;
  std::vector<Json*> open_;  ///< The lists and objects that have not ended, from the outside in.
  bool in_attributes_ = false;
  std::size_t values_ = 0;
  std::size_t values_before_member_ = 0;
  std::size_t levels_above_member_ = 0;
  std::size_t skipped_levels_ = 0;  ///< Of a discarded member, that have not ended.
};

/// Python writes NaN and Infinity bare, which JSON forbids.
std::string with_non_finite_quoted(std::string_view text) {
  std::string quoted;
  for (bool in_string = false; !text.empty();) {
    std::size_t length = in_string && text[0] == '\\' ? std::min<std::size_t>(2, text.size()) : 1;
    in_string ^= text[0] == '"';
    for (const std::string_view special : {"NaN", "Infinity", "-Infinity"}) {
      if (!in_string && text.starts_with(special)) length = special.size();
    }
    const char* quote = length > 2 ? "\"" : "";
    quoted.append(quote).append(text.substr(0, length)).append(quote);
    text.remove_prefix(length);
  }
  return quoted;
}

}  // namespace

Json parse_json(std::string_view text, const std::string& label) {
  Json document;
  BoundedDocument builder(document, label);
  const bool is_strict =
      text.find("NaN") == std::string_view::npos && text.find("Infinity") == std::string_view::npos;
  const std::string quoted = is_strict ? "" : with_non_finite_quoted(text);
  if (!Json::sax_parse(is_strict ? text : std::string_view(quoted), &builder) || document.is_discarded())
    document = nullptr;
  return document;
}

const Json& member(const Json& object, const char* key) {
  static const Json null;
  const auto found = object.find(key);
  if (found == object.end()) return null;
  if (!found->is_discarded()) return *found;
  throw InvalidArgument(fmt::format("the entry \"{}\" in the input's JSON is past the limit of {} values",
                                    key, most_values_in_member));
}

}  // namespace bigfft::detail::formats
