#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bigfft/errors.hpp>

#include "formats/bytes.hpp"
#include "formats/zarr/layout.hpp"
#include "stores/file.hpp"
#include "support/text.hpp"

namespace bigfft::detail::formats::zarr {
namespace {

namespace fs = std::filesystem;

/// Up to here, chunks are looked for by name, and need not be there.
constexpr Index few_chunks = Index{1} << 16;
constexpr Index most_absent_chunks = Index{1} << 24;

Shape rounded_down(Shape index, const Shape& grid) {
  for (std::size_t axis = 0; axis < index.size(); ++axis) index[axis] -= index[axis] % grid[axis];
  return index;
}

/// Two numbers for each chunk of a shard.
Index index_bytes(const Layout& layout) {
  return layout.sharding ? 16 * (product(layout.file_shape) / product(layout.chunk)) : 0;
}

/// Keeps the last chunk, and the last shard's index.
class ChunkReader : public Reader {
 public:
  ChunkReader(const StoredArray& array, const Layout& layout)
      : array_(array),
        layout_(layout),
        chunk_bytes_(product(layout.chunk) * array.number.size),
        capacity_(packed_bound(chunk_bytes_)),
        values_(make_bytes(capacity_)),
        spare_(make_bytes(layout.codecs.empty() ? 0 : capacity_)),
        strides_(layout.chunk.size()) {
    Index stride = array.number.size;
    for (auto axis = layout.order.rbegin(); axis != layout.order.rend(); ++axis)
      strides_[*axis] = std::exchange(stride, stride * layout.chunk[*axis]);
  }

  RawBox fetch(const Box& box, std::byte* /*landing*/) override {
    const Shape origin = rounded_down(box.begin, layout_.chunk);
    if (origin != held_) load(origin);
    Index offset = 0;
    for (std::size_t axis = 0; axis < origin.size(); ++axis)
      offset += (box.begin[axis] - origin[axis]) * strides_[axis];
    return {values_.get() + offset, strides_};
  }

 private:
  void load(const Shape& origin) {
    held_.clear();
    turn_to(layout_.file_at(origin));
    if (const auto range = file_ ? range_of(origin) : std::nullopt) {
      auto [offset, bytes] = *range;
      if (bytes > capacity_) refuse("is too large for its shape");
      file_->read(offset, std::span(values_.get(), bytes));
      for (auto codec = layout_.codecs.rbegin(); codec != layout_.codecs.rend(); ++codec) {
        const auto unpacked =
            unpack(*codec, std::span(values_.get(), bytes), std::span(spare_.get(), capacity_));
        if (!unpacked) refuse(*codec == Codec::crc32c ? "fails its checksum" : "does not decompress");
        bytes = *unpacked;
        std::swap(values_, spare_);
      }
      if (bytes != chunk_bytes_) refuse("has the wrong size");
    } else {
      repeat(layout_.fill, values_.get(), chunk_bytes_);
    }
    held_ = origin;
  }

  void turn_to(const fs::path& path) {
    if (path == path_) return;
    path_.clear();
    file_.reset();
    std::error_code error;
    const fs::file_type type = fs::status(path, error).type();
    // A link that leads nowhere, as git-annex leaves them, is not a chunk that was never written.
    if (type != fs::file_type::not_found || fs::is_symlink(path, error)) {
      if (type != fs::file_type::regular && type != fs::file_type::none)
        refuse_damaged(array_.label(), fmt::format("the chunk {} is not a file", path.string()));
      file_.emplace(path, File::Mode::read);
      if (layout_.sharding) read_index(*layout_.sharding);
    }
    path_ = path;
  }

  void read_index(const Sharding& sharding) {
    index_.resize(index_bytes(layout_) + (sharding.index_has_checksum ? 4 : 0));
    const Index rest = file_->size() - std::ssize(index_);
    if (rest < 0) refuse("ends early");
    const std::span bytes = std::as_writable_bytes(std::span(index_));
    file_->read(sharding.index_at_end ? rest : 0, bytes);
    if (sharding.index_has_checksum && !checksum_holds(bytes)) refuse("has an index that fails its checksum");
  }

  /// The offset and size of a chunk in the open file. Nothing if it was never written.
  std::optional<std::pair<Index, Index>> range_of(const Shape& origin) const {
    const auto size = static_cast<std::uint64_t>(file_->size());
    if (!layout_.sharding) return {{0, size}};
    Index number = 0;
    for (std::size_t axis = 0; axis < origin.size(); ++axis) {
      const Index length = layout_.file_shape[axis];
      number = number * (length / layout_.chunk[axis]) + origin[axis] % length / layout_.chunk[axis];
    }
    const auto offset = number_at<std::uint64_t>(index_, 16 * number, layout_.sharding->index_order);
    const auto bytes = number_at<std::uint64_t>(index_, 16 * number + 8, layout_.sharding->index_order);
    if (offset == UINT64_MAX && bytes == UINT64_MAX) return {};
    if (offset > size || bytes > size - offset) refuse("ends early");
    return {{offset, bytes}};
  }

  [[noreturn]] void refuse(const char* fault) const {
    refuse_damaged(array_.label(), fmt::format("the {} {} {}", layout_.sharding ? "shard" : "chunk",
                                               file_->path().string(), fault));
  }

  const StoredArray& array_;
  const Layout& layout_;
  Index chunk_bytes_;
  Index capacity_;
  Bytes values_;
  Bytes spare_;
  Shape strides_;
  Shape held_;  ///< The origin of the chunk in `values_`.
  fs::path path_;
  std::optional<File> file_;  ///< Nothing if `path_` is absent.
  std::string index_;
};

/// Takes time by the files that are there, however many the shape promises.
void visit_chunks(const StoredArray& array, const Layout& layout, const Box& box, const FileVisitor& visit) {
  const Tiling files = cells_of(box, layout.file_shape);
  if (files.count() <= few_chunks) {
    for (const char* name : {"zarr.json", ".zarray", ".zattrs"}) {
      if (fs::is_regular_file(layout.folder / name)) visit(layout.folder / name);
    }
    for (Index i = 0; i < files.count(); ++i) {
      std::error_code absent;
      if (const fs::path path = layout.file_at(files[i].begin); fs::is_regular_file(path, absent))
        visit(path);
    }
    return;
  }
  Index present = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(layout.folder)) {
    if (!entry.is_regular_file()) continue;
    visit(entry.path());
    ++present;
  }
  if (files.count() - present <= most_absent_chunks) return;
  throw InvalidArgument(fmt::format(
      "{} has only {} files for {} chunks, and at most 2^24 may be absent; take a part with `select`",
      array.label(), present, files.count()));
}

bool names_a_chunk(std::string_view key, const Shape& shape, const Layout& layout) {
  std::vector<std::string_view> parts = split(key, layout.separator);
  if (layout.keys_start_with_c) parts.erase(parts.begin());
  if (parts.size() != shape.size()) return false;
  Shape index;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Index number = to_number<Index>(parts[axis]).value_or(-1);
    if (number < 0 || number >= ceil_div(shape[axis], layout.file_shape[axis])) return false;
    index.push_back(number * layout.file_shape[axis]);
  }
  return layout.file_at(index) == layout.folder / key;
}

}  // namespace

void check_chunks_are_found(const StoredArray& array, const Layout& layout) {
  std::string stranger;
  for (fs::recursive_directory_iterator entry(layout.folder); entry != fs::end(entry); ++entry) {
    const std::string key = entry->path().lexically_relative(layout.folder);
    if (entry->path().filename().string().starts_with('.') || key == "zarr.json") continue;
    std::error_code broken;
    // A folder that is a link is not searched, so it may well hold chunks.
    if (entry->is_directory(broken) ? entry->is_symlink() : names_a_chunk(key, array.shape, layout)) return;
    if (!entry->is_directory(broken)) stranger = key;
  }
  if (stranger.empty()) return;
  const fs::path expected = layout.file_at(Shape(array.shape.size(), 0)).lexically_relative(layout.folder);
  throw InvalidArgument(fmt::format(
      "{} has none of its chunks, which would be named like {}, but holds other files such as {}; "
      "correct the names or the array's description",
      array.label(), expected.string(), stranger));
}

Tiling cells_of(const Box& box, const Shape& grid) {
  return {{rounded_down(box.begin, grid), box.end}, grid};
}

fs::path Layout::file_at(const Shape& index) const {
  std::string key = keys_start_with_c ? "c" : "";
  for (std::size_t axis = 0; axis < index.size(); ++axis) {
    if (!key.empty()) key += separator;
    key += std::to_string(index[axis] / file_shape[axis]);
  }
  return folder / key;
}

Access chunk_access(const StoredArray& array, const Layout& layout) {
  const Index chunk_bytes = product(layout.chunk) * array.number.size;
  Index for_codecs = 0;
  for (const Codec codec : layout.codecs)
    for_codecs = std::max(for_codecs, packed_bound(chunk_bytes) + codec_bytes(codec, chunk_bytes));
  return {
      .cell = [&layout](const Shape&) { return layout.chunk; },
      .grain = layout.chunk,
      .reader_bytes = packed_bound(chunk_bytes) + for_codecs + index_bytes(layout),
      .make_reader = [&array, &layout] { return std::make_unique<ChunkReader>(array, layout); },
      .files = {fs::weakly_canonical(layout.folder)},
      .visit_files = [&array, &layout](const Box& box,
                                       const FileVisitor& visit) { visit_chunks(array, layout, box, visit); },
      .packed_chunk = layout.chunk};
}

}  // namespace bigfft::detail::formats::zarr
