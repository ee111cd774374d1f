#include "files/commit/targets.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <bigfft/errors.hpp>

#include "files/commit/paths.hpp"
#include "formats/bytes.hpp"
#include "formats/format.hpp"
#include "formats/hdf5/hdf5.hpp"
#include "formats/netcdf/netcdf.hpp"
#include "formats/zarr/zarr.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

namespace fs = std::filesystem;

fs::path name_in_file(const formats::OutputArray* array) {
  return ("/" / fs::path(array->description().name)).lexically_normal();
}

[[noreturn]] void refuse_collision(const std::string& one, const std::string& other) {
  throw InvalidArgument(
      fmt::format("the outputs {} and {} would overwrite each other; give each its own name", one, other));
}

void check_can_share(const formats::OutputArray* one, const formats::OutputArray* other) {
  const formats::OutputDescription& first = one->description();
  const formats::OutputDescription& second = other->description();
  const formats::Format& format = formats::format_for(first.path);
  if (!format.names_arrays || &format != &formats::format_for(second.path))
    refuse_collision(first.path.string(), second.path.string());
  // A Zarr array without a chosen name may be the whole store.
  const auto place = [](const formats::OutputArray* array) {
    return array->is_folder() ? "/" / formats::zarr::place_of(*array) : name_in_file(array);
  };
  if (lies_in(place(one), place(other)) || lies_in(place(other), place(one))) {
    refuse_collision(fmt::format("{}:{}", first.path.string(), name_in_file(one).string()),
                     fmt::format("{}:{}", second.path.string(), name_in_file(other).string()));
  }
}

void check_name(const Target& target) {
  std::error_code ignored;
  if (!fs::is_directory(folder_of(target.path), ignored)) {
    throw InvalidArgument(fmt::format("cannot write {}: there is no folder {}", target.given.string(),
                                      folder_of(target.path).string()));
  }
  if (lower_case(target.path.extension().string()).starts_with(own_suffix)) {
    throw InvalidArgument(fmt::format(
        "cannot write {}: names that end in .bigfft-* are for a run's own files; choose another name",
        target.path.string()));
  }
}

void check_kind(const Target& target) {
  std::error_code ignored;
  if (target.is_folder() && fs::is_directory(target.path, ignored)) {
    if (formats::zarr::is_node(target.path)) return;
    throw InvalidArgument(fmt::format(
        "{} is a folder but not a Zarr store, so not even `force` replaces it; choose another name",
        target.given.string()));
  }
  if (!target.path.has_filename() || (is_taken(target.path) && !fs::is_regular_file(target.path, ignored))) {
    throw InvalidArgument(
        fmt::format("cannot write '{}': it is not the name of a regular file", target.given.string()));
  }
}

/// What gets a new content.
std::vector<fs::path> replaced_by(const Target& target) {
  if (!target.joins_store()) return {target.given};
  std::vector<fs::path> places;
  for (const formats::OutputArray* array : target.arrays)
    places.push_back(target.given / formats::zarr::place_of(*array));
  return places;
}

void check_spares(const Target& target, const std::vector<std::string>& inputs) {
  const fs::path& path = target.path;
  std::error_code ignored;
  for (const fs::path& written :
       {target.given, partial_path(path), checkpoint_path(path), marker_path(path), journal_path(path)}) {
    for (const std::string& input : inputs) {
      if (!fs::equivalent(written, input, ignored)) continue;
      throw InvalidArgument(fmt::format(
          "{} is an input, and inputs are never written to; choose another name", written.string()));
    }
  }
  const fs::path own_folders = folders_path(resolved(path));
  for (const fs::path& replaced : replaced_by(target)) {
    const fs::path output = resolved(link_target(replaced));
    for (const fs::path input : inputs) {
      if (!lies_in(output, input) && !lies_in(input, output) && !lies_in(input, own_folders)) continue;
      throw InvalidArgument(
          fmt::format("{} overlaps the input {}, and inputs are never written to; choose another name",
                      replaced.string(), input.string()));
    }
  }
}

/// What a file holds besides the arrays that the target replaces by name.
struct Contents {
  bool has_replaced = false;
  std::string other;  ///< The name of one such thing. Empty if there is none.
};

/// Coordinates and a projection belong to the array beside them.
bool serves(const formats::Entry& part, const formats::Entry& array) {
  const fs::path name = part.name;
  if (name.parent_path() != fs::path(array.name).parent_path()) return false;
  const bool is_dimension = part.kind == formats::Entry::Kind::auxiliary || part.is_dimension;
  return part.shape.empty()
             ? name.filename().string().starts_with("crs") && part.description.starts_with("scalar")
             : is_dimension && part.shape.size() == 1 && std::ranges::count(array.shape, part.shape[0]) > 0;
}

Contents contents_of(const Target& target) {
  const fs::path& path = target.path;
  if (target.arrays.empty() || !formats::format_for(target.given).names_arrays || !fs::exists(path))
    return {};
  if (!fs::is_directory(path)) {
    const std::string start = formats::read_bytes(path, 0, KiB);
    if (!formats::hdf5::recognises(path, start) && !formats::netcdf::recognises(path, start)) return {};
  }
  std::vector<formats::Entry> entries = formats::format_of(path).open(path)->entries();
  std::ranges::stable_sort(entries, {}, &formats::Entry::kind);
  std::vector<formats::Entry> replaced;
  std::ranges::copy_if(entries, std::back_inserter(replaced), [&](const formats::Entry& entry) {
    return std::ranges::any_of(target.arrays, [&](const formats::OutputArray* array) {
      const bool is_default_in_zarr = target.is_folder() && (entry.name == "/" || entry.name == "/0");
      return name_in_file(array) == entry.name || is_default_in_zarr;
    });
  });
  const auto other = std::ranges::find_if(entries, [&](const formats::Entry& entry) {
    return std::ranges::none_of(replaced, [&](const formats::Entry& array) {
      return entry.name == array.name || serves(entry, array);
    });
  });
  return {!replaced.empty(), other == entries.end() ? "" : other->name};
}

bool is_named(const Target& target) {
  return std::ranges::any_of(
      target.arrays, [](const formats::OutputArray* array) { return array->description().is_named(); });
}

void check_keeps_others(const Target& target, bool force) {
  if (force && target.is_folder()) return;
  Contents contents;
  try {
    contents = contents_of(target);
  } catch (const Error& error) {
    if (force && !is_named(target)) return;
    throw InvalidArgument(fmt::format("{} exists, and may hold other arrays; choose another name ({})",
                                      target.given.string(), error.what()));
  }
  const bool replaces_one = is_named(target) || contents.has_replaced;
  if (contents.other.empty() || (force && !replaces_one)) return;
  throw InvalidArgument(fmt::format(
      "{} exists and holds {:.200}, which would be lost; {}", target.given.string(), contents.other,
      target.is_folder() ? "choose another name, or add an array to it with `out_dataset`"
                         : "choose another name, or write to a .zarr, whose arrays can be added one by one"));
}

}  // namespace

bool Target::joins_store() const { return is_folder() && is_named(*this) && formats::zarr::is_node(path); }

std::vector<Target> targets_of(const formats::OutputArrays& arrays, const std::vector<fs::path>& side_files) {
  std::vector<Target> targets;
  const auto add = [&](const fs::path& given, const formats::OutputArray* array) {
    const fs::path path = link_target(given);
    for (Target& target : targets) {
      const fs::path own = resolved(path), earlier = resolved(target.path);
      if (!lies_in(own, earlier) && !lies_in(earlier, own)) continue;
      if (own != earlier || array == nullptr) refuse_collision(target.given.string(), given.string());
      for (const formats::OutputArray* other : target.arrays) check_can_share(other, array);
      return target.arrays.push_back(array);
    }
    targets.push_back(
        {given, path, array != nullptr ? formats::OutputArrays{array} : formats::OutputArrays()});
  };
  for (const formats::OutputArray* array : arrays) add(array->description().path, array);
  for (const fs::path& file : side_files) add(file, nullptr);
  return targets;
}

void check_target(const Target& target, bool force, const std::vector<std::string>& inputs) try {
  check_name(target);
  check_spares(target, inputs);
  check_kind(target);
  if (target.is_folder()) formats::zarr::check_outer_groups(resolved(target.path));
  target.joins_store() ? formats::zarr::check_joining(target.arrays, target.path)
                       : check_keeps_others(target, force);
  for (const fs::path& replaced : replaced_by(target)) {
    if (force || !is_taken(replaced)) continue;
    throw OutputExists(replaced);
  }
} catch (const fs::filesystem_error& error) {
  throw InvalidArgument(error.what());
}

}  // namespace bigfft::detail
