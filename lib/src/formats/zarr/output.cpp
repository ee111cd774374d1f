#include <fmt/format.h>

#include <bigfft/errors.hpp>

#include "formats/json.hpp"
#include "formats/units.hpp"
#include "formats/zarr/chunk_store.hpp"
#include "formats/zarr/zarr.hpp"

// Version 2, which the most programs read. An array with nothing to say is written bare; otherwise a group
// holds it, with OME's scales and xarray's coordinates.
namespace bigfft::detail::formats::zarr {
namespace {

namespace fs = std::filesystem;

void write_file(const fs::path& path, std::span<const std::byte> bytes) {
  File(path, File::Mode::create_new).write(0, bytes);
}

void write_document(const fs::path& path, const Json& document) {
  const std::string text = document.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
  write_file(path, std::as_bytes(std::span(text)));
}

Json json_of(const Attributes& attributes) {
  Json object = Json::object();
  for (const auto& [name, attribute] : attributes) {
    Json values(attribute.texts);
    for (const long double number : attribute.numbers)
      values.push_back(attribute.is_integer ? Json(static_cast<Index>(number))
                                            : Json(static_cast<double>(number)));
    if (!values.empty()) object[name] = attribute.is_list || values.size() > 1 ? values : values[0];
  }
  return object;
}

/// With no fill value, since xarray would take that for missing.
void write_array(const fs::path& folder, const Shape& shape, const Shape& chunk, const NumberFormat& number,
                 const Json& compressor, const Json& attributes) {
  fs::create_directory(folder);
  write_document(folder / ".zarray", {{"zarr_format", 2},
                                      {"shape", shape},
                                      {"chunks", chunk},
                                      {"dtype", number.code()},
                                      {"order", "C"},
                                      {"compressor", compressor},
                                      {"filters", nullptr},
                                      {"fill_value", nullptr},
                                      {"dimension_separator", "/"}});
  write_document(folder / ".zattrs", attributes);
}

/// A coordinate, or with no dimension a scalar.
void write_small_array(const fs::path& folder, const std::vector<double>& values, bool whole, Json attributes,
                       const std::vector<std::string>& dimension) {
  const Shape shape(dimension.size(), std::ssize(values));
  attributes["_ARRAY_DIMENSIONS"] = dimension;
  write_array(folder, shape, shape, number_of(whole ? Scalar::i64 : Scalar::f64), nullptr, attributes);
  const Shape integers = whole ? Shape(values.begin(), values.end()) : Shape();
  write_file(folder / "0", whole ? std::as_bytes(std::span(integers)) : std::as_bytes(std::span(values)));
}

Json multiscales_of(const Metadata& metadata, const std::vector<std::string>& names,
                    const std::string& array) {
  Json axes = Json::array(), scale = Json::array(), translation = Json::array();
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Axis& axis = metadata.axes[i];
    const bool is_time = names[i] == "t" || names[i] == "time";
    Json& described = axes.emplace_back(Json{{"name", names[i]},
                                             {"type", is_time                              ? "time"
                                                      : names[i] == "c" || names[i] == "s" ? "channel"
                                                                                           : "space"}});
    if (axis.step && !standard_unit(axis.unit).empty()) described["unit"] = standard_unit(axis.unit);
    scale.push_back(axis.step.value_or(1));
    translation.push_back(axis.step ? axis.origin : 0);
  }
  const Json transformations = Json::array(
      {{{"type", "scale"}, {"scale", scale}}, {{"type", "translation"}, {"translation", translation}}});
  const Json level{{"path", array}, {"coordinateTransformations", transformations}};
  return Json::array({{{"version", "0.4"}, {"axes", axes}, {"datasets", Json::array({level})}}});
}

/// Near a cube in the last three axes: 1 MiB, but less in a small array and more in a huge one.
Shape chunk_for(const Shape& shape, Index size) {
  const Index total = product(shape) * size;
  const Index most = std::clamp(total / 256, 32 * KiB, std::clamp(total / 65536, MiB, 16 * MiB)) / size;
  const std::size_t rank = shape.size();
  Shape chunk(rank, 1);
  for (std::size_t span = 3; span < rank + 3; ++span) {
    for (bool grew = true; std::exchange(grew, false);) {
      for (std::size_t axis = rank; axis-- > rank - std::min(span, rank);) {
        const Index longer = std::min(shape[axis], 2 * chunk[axis]);
        if (longer == chunk[axis] || product(chunk) / chunk[axis] * longer > most) continue;
        chunk[axis] = longer;
        grew = true;
      }
    }
  }
  return chunk;
}

class ZarrOutput : public OutputArray {
 public:
  explicit ZarrOutput(OutputDescription output)
      : OutputArray(std::move(output)), chunk_(chunk_for(description().shape, description().number.size)) {
    const bool has_more =
        metadata_.has_coordinates() ||
        (!description().spectrum && (metadata_.has_steps() || !metadata_.grid_mapping.empty()));
    place_ = description().name != OutputDescription().name ? fs::path(description().name).relative_path()
             : has_more                                     ? "0"
                                                            : "";
  }

  bool is_folder() const override { return true; }
  Shape grain() const override { return chunk_; }
  Index writer_bytes(Type /*type*/) const override {
    return chunk_writer_bytes(product(chunk_) * description().number.size);
  }

  Index create(const File& /*file*/, const fs::path& folder) const override {
    const OutputDescription& output = description();
    Attributes attributes = output_attributes(output.spectrum);
    attributes.merge(axis_attributes(output.metadata, output.shape));
    attributes.merge(Attributes(output.metadata.notes));
    Json described = json_of(attributes);
    const bool has_names = !std::ranges::all_of(output.metadata.axes, &std::string::empty, &Axis::name);
    if ((has_names && !output.spectrum) || !place_.empty()) described["_ARRAY_DIMENSIONS"] = names();
    if (!metadata_.grid_mapping.empty()) described["grid_mapping"] = "crs";

    fs::path group = folder;
    for (auto part = place_.begin(); part != place_.end(); group /= *part++) {
      fs::create_directory(group);
      write_document(group / ".zgroup", {{"zarr_format", 2}});
    }
    write_array(folder / place_, output.shape, chunk_, output.number,
                {{"id", "blosc"}, {"cname", "lz4"}, {"clevel", 5}, {"shuffle", 1}, {"blocksize", 0}},
                described);
    if (!place_.empty()) describe_in_group(folder / place_.parent_path());
    return 0;
  }

  std::unique_ptr<OutputStore> open(const OutputSite& site, std::unique_ptr<Store> blocks,
                                    int writers) const override {
    return make_chunk_store(*this, site, site.folder / place_, std::move(blocks), writers);
  }

 private:
  std::vector<std::string> names() const {
    Metadata metadata{.axes = std::vector<Axis>(chunk_.size())};
    constexpr std::string_view usual = "xyzct";
    for (std::size_t i = 0; i < chunk_.size(); ++i) {
      std::string& name = metadata.axes.rbegin()[i].name = metadata_.axes.rbegin()[i].name;
      const std::string letter(usual.substr(std::min(i, usual.size()), 1));
      if (name.empty() && !description().spectrum &&
          std::ranges::count(metadata_.axes, letter, &Axis::name) == 0)
        name = letter;
    }
    return dimension_names(metadata, place_.filename());
  }

  void describe_in_group(const fs::path& group) const {
    const std::vector<std::string> dimensions = names();
    Json attributes = Json::object();
    if (metadata_.has_steps() && !description().spectrum && dimensions.size() >= 2 && dimensions.size() <= 5)
      attributes["multiscales"] = multiscales_of(metadata_, dimensions, place_.filename());
    write_document(group / ".zattrs", attributes);
    for (std::size_t i = 0; i < dimensions.size(); ++i) {
      const Axis& axis = metadata_.axes[i];
      const bool suits_ome =
          metadata_.grid_mapping.empty() && (axis.unit.empty() || !standard_unit(axis.unit).empty());
      const std::vector<double> values = suits_ome ? axis.coordinates : axis.values(description().shape[i]);
      if (!values.empty())
        write_small_array(group / dimensions[i], values, axis.is_whole(), json_of(axis.all_notes()),
                          {dimensions[i]});
    }
    if (!metadata_.grid_mapping.empty())
      write_small_array(group / "crs", {0}, true, json_of(metadata_.grid_mapping), {});
  }

  Metadata metadata_ = description().own_metadata();
  Shape chunk_;
  fs::path place_;  ///< Of the array in the store. Empty if it is bare.
};

}  // namespace

std::unique_ptr<OutputArray> describe_output(OutputDescription output,
                                             std::vector<std::string>& /*warnings*/) {
  codec_named("blosc", output.path);
  for (const fs::path& part : fs::path(output.name).relative_path()) {
    if (part.string().starts_with('.') || part == "zarr.json")
      throw InvalidArgument(fmt::format("--out-dataset {:.80}: Zarr keeps the name {:.80} for itself",
                                        output.name, part.string()));
  }
  if (fs::path(output.name).filename() == "crs") output.metadata.grid_mapping.clear();
  return std::make_unique<ZarrOutput>(std::move(output));
}

}  // namespace bigfft::detail::formats::zarr
