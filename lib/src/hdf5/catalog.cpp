#include "hdf5/catalog.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <set>

#include "geometry/box.hpp"
#include "support/text.hpp"

namespace bigfft::detail::hdf5 {
namespace {

struct Entry {
  /// In the order in which messages list them.
  enum class Kind { array, unreadable, broken_link, other };
  Kind kind = Kind::other;
  std::string name{};
  std::string description{};
  Shape shape{};

  Index long_axes() const {
    return std::ranges::count_if(shape, [](Index length) { return length > 1; });
  }
};
using Entries = std::vector<Entry>;

Entry entry_for(const Dataset& dataset) {
  const bool is_array = dataset.format && !dataset.shape.empty() && std::ranges::count(dataset.shape, 0) == 0;
  return {
      is_array ? Entry::Kind::array : Entry::Kind::other, dataset.name,
      fmt::format("{} {}", dataset.shape.empty() ? "scalar" : shape_text(dataset.shape), dataset.type_name()),
      dataset.shape};
}

/// Walks a file's links, hard, soft and external, and meets each object once.
class Walk {
 public:
  Walk(const Id& file, const std::filesystem::path& path) : file_(file), path_(path) {}

  Entries entries() && {
    const Lock lock;
    for (pending_ = {"/"}; !pending_.empty(); pending_.pop_front()) visit(pending_.front());
    return std::move(entries_);
  }

 private:
  void visit(const std::string& name) {
    const Id object(H5Oopen(*file_, name.c_str(), H5P_DEFAULT));
    if (!object) return entries_.push_back(unopened(name, last_error()));
    if (!is_new(object)) return;
    if (H5Iget_type(*object) == H5I_GROUP) queue_members(object, name);
    if (H5Iget_type(*object) == H5I_DATASET) entries_.push_back(entry_for(open_dataset(file_, path_, name)));
  }

  Entry unopened(const std::string& name, const std::string& reason) const {
    H5L_info_t link{};
    const bool is_hard =
        H5Lget_info(*file_, name.c_str(), &link, H5P_DEFAULT) < 0 || link.type == H5L_TYPE_HARD;
    if (!is_hard && H5Oexists_by_name(*file_, name.c_str(), H5P_DEFAULT) <= 0) {
      return {Entry::Kind::broken_link, name, "a broken link: " + reason};
    }
    return {Entry::Kind::unreadable, name,
            is_from_newer_library(reason) ? "needs HDF5 2" : "unreadable: " + reason};
  }

  bool is_new(const Id& object) {
    H5G_stat_t status{};
    if (H5Gget_objinfo(*object, ".", true, &status) < 0) refuse_as_damaged();
    const std::string file =
        name_from([&](char* text, std::size_t size) { return H5Fget_name(*object, text, size); });
    return seen_.emplace(std::filesystem::weakly_canonical(file), status.objno[0], status.objno[1]).second;
  }

  void queue_members(const Id& group, const std::string& name) {
    std::vector<std::string> members;
    const auto add = [](hid_t, const char* member, const H5L_info_t*, void* list) -> herr_t {
      static_cast<std::vector<std::string>*>(list)->emplace_back(member);
      return 0;
    };
    if (H5Literate(*group, H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &members) < 0) refuse_as_damaged();
    const std::string prefix = name == "/" ? name : name + '/';
    for (const std::string& member : members) pending_.push_back(prefix + member);
  }

  [[noreturn]] void refuse_as_damaged() const {
    Dataset{.file = path_, .name = pending_.front()}.refuse_as_damaged(last_error());
  }

  const Id& file_;
  const std::filesystem::path& path_;
  std::deque<std::string> pending_;
  std::set<std::tuple<std::filesystem::path, unsigned long, unsigned long>> seen_;
  Entries entries_;
};

std::string listing(Entries entries) {
  constexpr std::size_t most_lines = 30;
  std::ranges::stable_sort(entries, {},
                           [](const Entry& entry) { return std::pair(entry.kind, entry.long_axes() < 2); });
  std::string lines;
  for (std::size_t i = 0; i < std::min(entries.size(), most_lines); ++i) {
    lines += fmt::format("\n  {}  {}", entries[i].name, entries[i].description);
  }
  if (entries.size() > most_lines) lines += fmt::format("\n  and {} more", entries.size() - most_lines);
  return lines;
}

/// An entry that cannot be read might pass any test, so it stays in the running.
template <class Test>
Entries candidates(Entries entries, const Test& test) {
  std::erase_if(entries, [&](const Entry& entry) {
    return entry.kind != Entry::Kind::unreadable && (entry.kind != Entry::Kind::array || !test(entry));
  });
  return entries;
}

std::string choose(const Entries& entries, const DatasetQuery& query) {
  const Entries arrays = candidates(entries, [](const Entry&) { return true; });
  if (arrays.empty()) {
    throw InvalidArgument(fmt::format("{} holds no numeric array with at least one element{}{}",
                                      query.file.string(),
                                      entries.empty() ? "" : ", only:", listing(entries)));
  }
  const Entries wide = candidates(arrays, [](const Entry& entry) { return entry.long_axes() >= 2; });
  const Entries fitting =
      candidates(arrays, [&](const Entry& entry) { return !query.fits || query.fits(entry.shape); });
  for (const Entries* choice : {&arrays, &wide, &fitting}) {
    if (choice->size() == 1) return choice->front().name;
  }
  throw InvalidArgument(fmt::format("{} holds several arrays; choose one with {}:{}", query.file.string(),
                                    query.option, listing(arrays)));
}

Dataset open_named(const Id& file, const DatasetQuery& query) {
  try {
    return open_dataset(file, query.file, query.name);
  } catch (const InvalidArgument& error) {
    const Entries entries = Walk(file, query.file).entries();
    if (entries.empty()) throw;
    throw InvalidArgument(fmt::format("{}; {} can name:{}", error.what(), query.option, listing(entries)));
  }
}

Dataset open_only(const Id& file, const DatasetQuery& query, std::vector<std::string>& warnings) {
  const Entries entries = Walk(file, query.file).entries();
  Dataset dataset = open_dataset(file, query.file, choose(entries, query));
  const auto broken = std::ranges::find(entries, Entry::Kind::broken_link, &Entry::kind);
  if (broken != entries.end()) {
    warnings.push_back(
        fmt::format("skipped {} in {}, {}", broken->name, query.file.string(), broken->description));
  }
  return dataset;
}

}  // namespace

Dataset find_dataset(const DatasetQuery& query, std::vector<std::string>& warnings) {
  const Id file = open_file(query.file);
  Dataset dataset = query.name.empty() ? open_only(file, query, warnings) : open_named(file, query);
  if (!dataset.format) {
    throw InvalidArgument(
        fmt::format("{} has the type {}; bigfft reads integers, floats, and compounds of two floats named "
                    "r/i, re/im or real/imag",
                    dataset.label(), dataset.type_name()));
  }
  check_shape(dataset.shape, ("dataset " + dataset.label()).c_str());
  return dataset;
}

}  // namespace bigfft::detail::hdf5
