#include "stores/unnamed_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>

#include <bigfft/errors.hpp>

#include "stores/file_store.hpp"
#include "stores/room.hpp"

namespace bigfft::detail {
namespace {

File create_unnamed(const std::filesystem::path& folder, Index bytes) {
  std::string name = (folder / "bigfft-scratch-XXXXXX").string();
  const int descriptor = ::mkostemp(name.data(), O_CLOEXEC);
  if (descriptor < 0 && (errno == ENOENT || errno == ENOTDIR))
    throw InvalidArgument(fmt::format("there is no scratch folder {}; create it first", folder.string()));
  if (descriptor < 0) {
    throw IoError(fmt::format("cannot create a scratch file in {}: {}", folder.string(),
                              std::generic_category().message(errno)));
  }
  ::close(descriptor);
  File file(name, File::Mode::update);
  file.remove();
  // Reserving too much would first fill the disk.
  check_room(folder, bytes, bytes);
  file.reserve(bytes);
  return file;
}

std::string temporary_folder() {
  const char* named = std::getenv("TMPDIR");
  return named != nullptr && *named != '\0' ? named : "/tmp";
}

/// A FileStore for a box that does not start at index 0.
class ShiftedFileStore : public FileStore {
 public:
  ShiftedFileStore(const File& file, Index offset, const Box& box, const Shape& block)
      : FileStore(file, offset, box.shape(), block), corner_(box.begin) {}

  Pieces read(const View& buffer) override {
    FileStore::read(from_corner(buffer));
    return {buffer};
  }
  void write(const Pieces& pieces) override {
    for (const View& piece : pieces) FileStore::write({from_corner(piece)});
  }

 private:
  View from_corner(View view) const {
    for (std::size_t axis = 0; axis < corner_.size(); ++axis) {
      view.box.begin[axis] -= corner_[axis];
      view.box.end[axis] -= corner_[axis];
    }
    return view;
  }

  Shape corner_;
};

}  // namespace

UnnamedFile::UnnamedFile(const std::string& folder, Index bytes)
    : file_(create_unnamed(folder.empty() ? temporary_folder() : folder, bytes)) {}

std::unique_ptr<Store> UnnamedFile::store(Index offset, const Box& box, const Shape& block) const {
  return std::make_unique<ShiftedFileStore>(file_, offset, box, block);
}

}  // namespace bigfft::detail
