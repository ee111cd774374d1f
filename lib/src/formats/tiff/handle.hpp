#pragma once

#include <tiffio.h>

#include <string>

namespace bigfft::detail::formats::tiff {

/// A file that libtiff has open, for one thread at a time. libtiff prints nothing about it.
class Handle {
 public:
  explicit Handle(std::string path);
  ~Handle();
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  TIFF* operator*() const { return tiff_; }
  const std::string& path() const { return path_; }
  /// Makes the page whose directory is at that offset the current one.
  void turn_to(std::uint64_t directory);
  /// Whether libtiff has reported a fault since then. Its JPEG and fax codecs do so and carry on.
  bool has_fault() const { return !error_.empty(); }
  /// Throws for a call that has failed, with libtiff's reason.
  [[noreturn]] void refuse(const std::string& what) const;

 private:
  std::string path_;
  std::string error_;
  TIFF* tiff_ = nullptr;
};

}  // namespace bigfft::detail::formats::tiff
