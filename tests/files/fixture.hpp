#pragma once

#include <hdf5.h>

#include <utility>

#include <bigfft/files.hpp>

#include "support/tensor.hpp"

namespace bigfft::test {

/// Owns an HDF5 identifier, and throws if the call that made it failed.
class Handle {
 public:
  Handle(hid_t id);
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  ~Handle();
  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

/// Sets a dataset's creation properties.
using Layout = std::function<void(hid_t)>;

/// Chunks of a shape, with whatever `filters` adds.
Layout chunked(const Shape& chunk, const Layout& filters = {});
void gzip(hid_t creation);

Handle create_file(const std::string& path, hsize_t user_block = 0);
Handle edit_file(const std::string& path = "in.h5");
Handle space_of(const Shape& shape);
/// A compound of two members, in this order.
Handle pair_type(const char* first, hid_t first_type, const char* second, hid_t second_type);
Handle complex_type(hid_t part);

/// A dataset that nothing is written to.
Handle create_dataset(hid_t file, const std::string& name, const Shape& shape, hid_t type,
                      const Layout& layout = {});
/// HDF5 converts the values to `type`. A compound's real member is the one that starts with r or R.
void add_dataset(hid_t file, const std::string& name, const Tensor& values, hid_t type = H5T_NATIVE_FLOAT,
                 const Layout& layout = {});
/// A new file whose only dataset is /data.
void save(const std::string& path, const Tensor& values, hid_t type = H5T_NATIVE_FLOAT,
          const Layout& layout = {});
Tensor load_file(const std::filesystem::path& path, const std::string& name = "data");
/// The size in bytes of the values of /data.
Index stored_size(const std::filesystem::path& path);

/// These replace an attribute of /data.
void set_attribute(const std::string& path, const char* name, const std::vector<double>& values,
                   hid_t type = H5T_NATIVE_DOUBLE);
void set_text(const std::string& path, const char* name, const char* text);

/// Whole numbers from `low` to `high` in no pattern, with imaginary parts if `complex`.
Tensor numbers(const Shape& shape, Index low = -100, Index high = 100, bool complex = false);
Tensor reshaped(Tensor values, const Shape& shape);
std::string contents(const std::filesystem::path& path);

/// Runs a test case in an empty folder of its own. Its jobs read in.h5 and write out.h5 unless told
/// otherwise.
class Folder {
 public:
  Folder();
  ~Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;

  FileResult attempt(FileJob job = {}, const FileOperation& operation = FileTransform{},
                     const Options& options = {});
  Tensor result(const FileJob& job = {}, const FileOperation& operation = FileTransform{},
                const Options& options = {});
  /// The message of the InvalidArgument that the job throws, if it does and leaves no output.
  std::string refusal(const FileJob& job = {}, const FileOperation& operation = FileTransform{});
  /// Whether a full transform along the last axis shows that the job reads `expected`.
  bool reads(const Tensor& expected, FileJob job = {}, const Options& options = {});

  /// What the last job said.
  std::string messages;

 private:
  std::filesystem::path home_ = std::filesystem::current_path();
  std::filesystem::path folder_;
};

}  // namespace bigfft::test
