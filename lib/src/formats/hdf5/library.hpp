#pragma once

#include <hdf5.h>

#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include <bigfft/errors.hpp>

namespace bigfft::detail::formats::hdf5 {

/// Held around every call into HDF5, which may not be built for threads. While it is held HDF5 prints no
/// errors; the host program's handler is put back afterwards. Locks nest, and `fork` waits for them.
class Lock {
 public:
  Lock();
  ~Lock();
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

 private:
  std::scoped_lock<std::recursive_mutex> held_;
  H5E_auto2_t handler_ = nullptr;
  herr_t (*old_style_handler_)(void*) = nullptr;
  void* handler_data_ = nullptr;
};

/// Owns an identifier of any kind. It is false if the call that made it failed.
class Id {
 public:
  Id() = default;
  explicit Id(hid_t id) : id_(id) {}
  Id(Id&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Id& operator=(Id&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Id();

  hid_t operator*() const { return id_; }
  explicit operator bool() const { return id_ >= 0; }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

/// HDF5's innermost reason for the failure of the last call.
std::string last_error();

/// For a call that only a fault in HDF5 or a lack of memory can make fail.
template <class Result>
Result must(Result result) {
  if (result < 0) throw Error("HDF5 failed: " + last_error());
  return result;
}

/// The result of a call that takes a buffer and its size, and returns the length of a name.
template <class Call>
std::string name_from(const Call& call) {
  std::string name(must(call(nullptr, 0)), '\0');
  must(call(name.data(), name.size() + 1));
  return name;
}

inline std::vector<hsize_t> sizes_of(const Shape& shape) { return {shape.begin(), shape.end()}; }

Id simple_space(const Shape& shape);

}  // namespace bigfft::detail::formats::hdf5
