#include <fmt/format.h>

#include <bigfft/errors.hpp>

#include "formats/bytes.hpp"
#include "formats/grid_mapping.hpp"
#include "formats/netcdf/header.hpp"
#include "formats/netcdf/netcdf.hpp"

namespace bigfft::detail::formats::netcdf {
namespace {

class VariableArray : public StoredArray {
 public:
  VariableArray(const std::filesystem::path& path, std::shared_ptr<const Header> header,
                const Variable& variable)
      : header_(std::move(header)), variable_(variable) {
    file = path;
    name = '/' + variable.name;
    shape = variable.shape;
    number = *variable.number;
    attributes = variable.attributes;
  }

  Access access() const override {
    if (!variable_.has_records) return contiguous_access(*this, file, variable_.offset);
    const Index stride = header_->record_bytes;
    const Index room = static_cast<Index>(std::filesystem::file_size(file)) - variable_.offset -
                       saturated_size({shape.begin() + 1, shape.end()}, number.size);
    if (room < saturated_size({shape[0] - 1}, stride)) {
      refuse_damaged(label(), fmt::format("its values end early, after {} of {} records",
                                          room < 0 ? 0 : room / stride + 1, shape[0]));
    }
    return layered_access(*this, 1, [path = file.string(), offset = variable_.offset, stride](Index record) {
      return Location{&path, offset + record * stride};
    });
  }

  Packing packing(std::vector<std::string>& warnings) const override {
    refuse_minc(*this);
    return netcdf_packing(*this, warnings);
  }

  Metadata metadata() const override {
    Metadata metadata = StoredArray::metadata();
    for (std::size_t i = 0; i < shape.size(); ++i) {
      Axis& axis = metadata.axes[i];
      const std::string& dimension = header_->dimension_names[variable_.dimensions[i]];
      axis.take_name(dimension);
      const Variable* coordinate = header_->find(dimension);
      if (coordinate != nullptr && coordinate->number &&
          coordinate->dimensions == std::vector{variable_.dimensions[i]})
        read_coordinates(std::make_shared<VariableArray>(file, header_, *coordinate), shape[i], axis);
      if (coordinate != nullptr)
        axis.take_texts(rows_of_text(*coordinate, variable_.dimensions[i]), shape[i]);
    }
    const auto lookup = [&](const std::string& other) {
      const Variable* found = header_->find(other);
      return found == nullptr ? std::nullopt : std::optional(found->attributes);
    };
    read_grid_mapping(attributes, lookup, metadata);
    return metadata;
  }

 private:
  /// Empty unless the variable has a row of characters for each index of the dimension.
  std::vector<std::string> rows_of_text(const Variable& text, std::size_t dimension) const {
    if (text.number || text.shape.size() != 2 || text.dimensions[0] != dimension ||
        text.shape[0] > most_axis_texts || saturated_size(text.shape, 1) > most_axis_text_bytes)
      return {};
    const Index stride = text.has_records ? header_->record_bytes : text.shape[1];
    const auto end = static_cast<Index>(std::filesystem::file_size(file));
    std::vector<std::string> rows;
    for (Index at = text.offset; std::ssize(rows) < text.shape[0] && at + text.shape[1] <= end; at += stride)
      rows.push_back(read_bytes(file, at, text.shape[1]));
    return rows;
  }

  std::shared_ptr<const Header> header_;
  const Variable& variable_;
};

class ClassicFile : public ArrayFile {
 public:
  explicit ClassicFile(const std::filesystem::path& path)
      : path_(path), header_(std::make_shared<Header>(read_header(path))) {}

  std::vector<Entry> entries() const override {
    std::vector<Entry> entries;
    for (const Variable& variable : header_->variables) {
      Entry& entry = entries.emplace_back(entry_of('/' + variable.name, variable.shape,
                                                   variable.number ? variable.number->name() : "string",
                                                   variable.number.has_value(), variable.attributes));
      if (entry.is_array() && variable.shape.size() == 1 &&
          header_->dimension_names[variable.dimensions[0]] == variable.name)
        entry.kind = Entry::Kind::auxiliary;
    }
    return entries;
  }

  std::shared_ptr<const StoredArray> open(const std::string& name) const override {
    const Variable* variable = header_->find(name.substr(1));
    if (variable == nullptr || !variable->number)
      throw InvalidArgument(fmt::format("there is no numeric array {} in {}", name, path_.string()));
    return std::make_shared<VariableArray>(path_, header_, *variable);
  }

 private:
  std::filesystem::path path_;
  std::shared_ptr<const Header> header_;
};

}  // namespace

bool recognises(const std::filesystem::path& /*path*/, std::string_view start) {
  return start.starts_with("CDF\1") || start.starts_with("CDF\2") || start.starts_with("CDF\5");
}

std::unique_ptr<ArrayFile> open(const std::filesystem::path& path) {
  return std::make_unique<ClassicFile>(path);
}

}  // namespace bigfft::detail::formats::netcdf
