#include "formats/hdf5/library.hpp"

#include <pthread.h>

#include <memory>

namespace bigfft::detail::formats::hdf5 {
namespace {

std::recursive_mutex library_mutex;

// A child would otherwise inherit the lock, and HDF5 in the middle of a call, from a thread that it lacks.
// It cannot unlock what its parent locked, so it starts anew.
[[maybe_unused]] const int fork_handlers = ::pthread_atfork(
    [] { library_mutex.lock(); }, [] { library_mutex.unlock(); }, [] { std::construct_at(&library_mutex); });

}  // namespace

Lock::Lock() : held_(library_mutex) {
  unsigned new_style = 1;
  H5Eauto_is_v2(H5E_DEFAULT, &new_style);
  if (new_style != 0) H5Eget_auto2(H5E_DEFAULT, &handler_, &handler_data_);
#ifndef H5_NO_DEPRECATED_SYMBOLS
  if (new_style == 0) H5Eget_auto1(&old_style_handler_, &handler_data_);
#endif
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Lock::~Lock() {
  // Errors left on the stack of a thread that ends keep HDF5 from shutting down.
  H5Eclear2(H5E_DEFAULT);
  if (old_style_handler_ == nullptr) H5Eset_auto2(H5E_DEFAULT, handler_, handler_data_);
#ifndef H5_NO_DEPRECATED_SYMBOLS
  if (old_style_handler_ != nullptr) H5Eset_auto1(old_style_handler_, handler_data_);
#endif
}

Id::~Id() {
  if (id_ < 0) return;
  const Lock lock;
  H5Idec_ref(id_);
}

std::string last_error() {
  std::string reason;
  const auto keep_first = [](unsigned, const H5E_error2_t* error, void* kept) -> herr_t {
    auto& text = *static_cast<std::string*>(kept);
    if (text.empty() && error->desc != nullptr) text = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &reason);
  return reason.empty() ? "no reason given" : reason;
}

Id simple_space(const Shape& shape) {
  return Id(must(H5Screate_simple(static_cast<int>(shape.size()), sizes_of(shape).data(), nullptr)));
}

}  // namespace bigfft::detail::formats::hdf5
