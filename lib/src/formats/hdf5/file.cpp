#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <set>

#include "formats/bytes.hpp"
#include "formats/hdf5/array.hpp"
#include "formats/hdf5/dialects.hpp"
#include "formats/hdf5/hdf5.hpp"

namespace bigfft::detail::formats::hdf5 {
namespace {

using Entries = std::vector<Entry>;

Entry entry_for(const DatasetArray& array) {
  const std::string other = array.other_kind();
  Entry entry = entry_of(array.name, array.shape, other.empty() ? array.number.name() : other, other.empty(),
                         array.attributes);
  entry.is_dimension = is_scale(array.attributes) && array.shape.size() == 1;
  // MATLAB keeps the contents of cells under #refs#.
  const bool serves_others =
      entry.is_dimension || array.name.starts_with("/#refs#/") || serves_a_viewer(array.name);
  if (entry.is_array() && serves_others) entry.kind = Entry::Kind::auxiliary;
  return entry;
}

/// Where an object lies in its file. Empty if HDF5 cannot tell.
std::string address_of(const Id& object) {
#if H5_VERSION_GE(1, 12, 0)
  H5O_info2_t info{};
  return H5Oget_info3(*object, &info, H5O_INFO_BASIC) < 0 ? "" : bytes_of(info.token);
#else
  H5O_info_t info{};
  return H5Oget_info2(*object, &info, H5O_INFO_BASIC) < 0 ? "" : bytes_of(info.addr);
#endif
}

/// Walks a file's links, hard, soft and external, and meets each object once.
class Walk {
 public:
  Walk(const Id& file, const std::filesystem::path& path, std::shared_ptr<ScaleCache> scales)
      : file_(file), path_(path), scales_(std::move(scales)) {}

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
    if (name == "/#subsystem#") return;  // The insides of MATLAB's objects.
    if (H5Aexists(*object, "MATLAB_sparse") > 0)
      return entries_.push_back({Entry::Kind::other, name, "sparse MATLAB matrix"});
    if (H5Iget_type(*object) == H5I_GROUP) queue_members(object, name);
    if (H5Iget_type(*object) == H5I_DATASET) add_dataset(name);
  }

  void add_dataset(const std::string& name) {
    try {
      entries_.push_back(entry_for(DatasetArray(open_dataset(file_, path_, name), scales_)));
    } catch (const InvalidArgument& error) {
      entries_.push_back({Entry::Kind::unreadable, name, error.what()});
    }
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
    const std::string address = address_of(object);
    if (address.empty()) refuse_as_damaged();
    const std::string file =
        name_from([&](char* text, std::size_t size) { return H5Fget_name(*object, text, size); });
    return seen_.emplace(std::filesystem::weakly_canonical(file), address).second;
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
  std::shared_ptr<ScaleCache> scales_;
  std::deque<std::string> pending_;
  std::set<std::pair<std::filesystem::path, std::string>> seen_;
  Entries entries_;
};

class Hdf5File : public ArrayFile {
 public:
  explicit Hdf5File(const std::filesystem::path& path) : path_(path), file_(open_file(path)) {}

  Entries entries() const override { return Walk(file_, path_, scales_).entries(); }

  std::shared_ptr<const StoredArray> open(const std::string& name) const override {
    const Lock lock;
    std::string renamed = name;
    renamed.insert(name.rfind('/') + 1, non_coordinate_prefix);
    const bool is_renamed = H5Lexists(*file_, renamed.c_str(), H5P_DEFAULT) > 0;
    auto array =
        std::make_shared<DatasetArray>(open_dataset(file_, path_, is_renamed ? renamed : name), scales_);
    const std::string other = array->other_kind();
    if (other.empty()) return array;
    throw InvalidArgument(
        fmt::format("{} is not a numeric array ({}); bigfft reads integers, floats, and compounds of two of "
                    "them named r/i, re/im or real/imag",
                    array->label(), other));
  }

 private:
  std::filesystem::path path_;
  Id file_;
  std::shared_ptr<ScaleCache> scales_ = std::make_shared<ScaleCache>();
};

}  // namespace

bool recognises(const std::filesystem::path& path, std::string_view start) {
  constexpr std::string_view signature = "\x89HDF\r\n\x1a\n";
  if (start.empty() || start.starts_with(signature)) return !start.empty();
  // It may follow a user block, whose size is a power of two.
  for (Index offset = 512;; offset *= 2) {
    const std::string found = read_bytes(path, offset, signature.size());
    if (found.empty() || found == signature) return !found.empty();
  }
}

std::unique_ptr<ArrayFile> open(const std::filesystem::path& path) {
  return std::make_unique<Hdf5File>(path);
}

}  // namespace bigfft::detail::formats::hdf5
