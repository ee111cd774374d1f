#include "formats/tiff/handle.hpp"

#include <fmt/format.h>

#include <memory>

#include <bigfft/errors.hpp>

#include "formats/bytes.hpp"

namespace bigfft::detail::formats::tiff {
namespace {

std::string message_of(const char* format, va_list arguments) {
  std::array<char, 256> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  return text.data();
}

int keep_error(TIFF* /*tiff*/, void* kept, const char* /*module*/, const char* format, va_list arguments) {
  *static_cast<std::string*>(kept) = message_of(format, arguments);
  return 1;
}

/// Keeps those by which a codec says that it has made values up.
int keep_warning(TIFF* /*tiff*/, void* kept, const char* /*module*/, const char* format, va_list arguments) {
  const std::string message = message_of(format, arguments);
  const bool is_padding = message.find("extraneous bytes") != std::string::npos;
  for (const char* start : {"Corrupt JPEG", "Premature", "Line length mismatch", "Improper JPEG strip"}) {
    if (message.starts_with(start) && !is_padding) *static_cast<std::string*>(kept) = message;
  }
  return 1;
}

}  // namespace

Handle::Handle(std::string path) : path_(std::move(path)) {
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_error, &error_);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep_warning, &error_);
  errno = 0;
  // Not mapped, which would count as memory, and with its strips as they are.
  tiff_ = TIFFOpenExt(path_.c_str(), "rmc", options.get());
  if (tiff_ == nullptr) refuse("its first page");
}

Handle::~Handle() { TIFFClose(tiff_); }

void Handle::turn_to(std::uint64_t directory) {
  errno = 0;
  if (TIFFCurrentDirOffset(tiff_) != directory && TIFFSetSubDirectory(tiff_, directory) == 0)
    refuse(fmt::format("its directory at byte {}", directory));
  error_.clear();
}

void Handle::refuse(const std::string& what) const {
  // A read that the system failed may work next time, so it must not cost a run its checkpoint.
  if (errno == EIO || errno == ESTALE || errno == EMFILE)
    throw IoError(fmt::format("cannot read {}: {}", path_, std::generic_category().message(errno)));
  refuse_damaged(path_, fmt::format("{}: {}", what, error_.empty() ? "libtiff gives no reason" : error_));
}

}  // namespace bigfft::detail::formats::tiff
