#include "formats/hdf5/attributes.hpp"

#include <algorithm>

#include "formats/bytes.hpp"
#include "formats/hdf5/stored_type.hpp"
#include "support/numbers.hpp"

namespace bigfft::detail::formats::hdf5 {
namespace {

constexpr Index most_attribute_texts = 1024;

Attribute read_attribute(hid_t object, const std::string& name) {
  const Id id(H5Aopen(object, name.c_str(), H5P_DEFAULT));
  if (!id) return {};
  const Id type(must(H5Aget_type(*id)));
  const Id space(must(H5Aget_space(*id)));
  const Index count = H5Sget_simple_extent_npoints(*space);
  if (count < 1 || count > most_attribute_values) return {};
  Attribute attribute{.is_list = count > 1};
  if (H5Tget_class(*type) == H5T_STRING && count <= most_attribute_texts)
    attribute.texts = read_texts(*type, count, [&](void* into) { return H5Aread(*id, *type, into); });
  std::erase_if(attribute.texts,
                [](const std::string& text) { return std::ssize(text) > longest_attribute_text; });
  const std::optional<StoredType> number = stored_type(*type);
  if (!number || (number->complex && count > 1)) return attribute;
  attribute.is_integer = number->stored_digits == 0;
  attribute.is_complex = number->complex;
  attribute.numbers.resize(number->complex ? 2 : count);
  const Id wide =
      number->complex ? complex_type_like(*type, H5T_NATIVE_LDOUBLE) : Id(must(H5Tcopy(H5T_NATIVE_LDOUBLE)));
  if (H5Aread(*id, *wide, attribute.numbers.data()) < 0) return {};
  return attribute;
}

void write_texts(hid_t object, const char* name, const Id& space, const std::vector<std::string>& texts) {
  std::size_t size = 1;
  for (const std::string& text : texts) size = std::max(size, text.size());
  std::string all;
  for (const std::string& text : texts) all += text + std::string(size - text.size(), '\0');
  const Id type(must(H5Tcopy(H5T_C_S1)));
  must(H5Tset_size(*type, size));
  must(H5Tset_strpad(*type, H5T_STR_NULLPAD));
  if (std::ranges::any_of(all, [](unsigned char letter) { return letter >= 0x80; }))
    must(H5Tset_cset(*type, H5T_CSET_UTF8));
  write_attribute(object, name, *type, space, all.data());
}

}  // namespace

std::vector<std::string> read_texts(hid_t type, Index count, const std::function<herr_t(void*)>& read) {
  std::vector<std::string> texts;
  if (H5Tis_variable_str(type) > 0) {
    std::vector<char*> allocated(count);
    if (read(static_cast<void*>(allocated.data())) < 0) return {};
    for (char* text : allocated) {
      texts.emplace_back(text != nullptr ? text : "");
      H5free_memory(text);
    }
  } else if (const auto size = static_cast<Index>(H5Tget_size(type)); size <= longest_attribute_text) {
    std::string all(size * count, '\0');
    if (read(all.data()) < 0) return {};
    for (Index i = 0; i < count; ++i) texts.emplace_back(trimmed(all.substr(i * size, size).c_str()));
  }
  return texts;
}

std::optional<Attributes> read_attributes(hid_t object) {
  Attributes attributes;
  const auto add = [](hid_t, const char* name, const H5A_info_t*, void* found) -> herr_t {
    static_cast<Attributes*>(found)->emplace(name, Attribute());
    return 0;
  };
  if (H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, add, &attributes) < 0) return {};
  attributes.erase("REFERENCE_LIST");  // It is as long as a scale has users.
  for (auto& [name, attribute] : attributes) attribute = read_attribute(object, name);
  return attributes;
}

std::optional<Attributes> attributes_at(hid_t neighbour, const std::string& path) {
  const Id object(H5Oopen(neighbour, path.c_str(), H5P_DEFAULT));
  return object ? read_attributes(*object) : std::nullopt;
}

void write_attribute(hid_t object, const char* name, hid_t type, const Id& space, const void* values) {
  const Id attribute(must(H5Acreate2(object, name, type, *space, H5P_DEFAULT, H5P_DEFAULT)));
  must(H5Awrite(*attribute, type, values));
}

void write_attributes(hid_t object, const Attributes& attributes) {
  for (const auto& [name, attribute] : attributes) {
    const std::vector<long double>& numbers = attribute.numbers;
    const Index count = std::ssize(numbers) + std::ssize(attribute.texts);
    if (count == 0) continue;
    const Id space = attribute.is_list || count > 1 ? simple_space({count}) : Id(must(H5Screate(H5S_SCALAR)));
    if (numbers.empty()) {
      write_texts(object, name.c_str(), space, attribute.texts);
    } else if (attribute.is_integer) {
      write_attribute(object, name.c_str(), H5T_NATIVE_INT64, space,
                      Shape(numbers.begin(), numbers.end()).data());
    } else {
      const std::vector<double> values(numbers.begin(), numbers.end());
      write_attribute(object, name.c_str(), H5T_NATIVE_DOUBLE, space, values.data());
    }
  }
}

}  // namespace bigfft::detail::formats::hdf5
