#include "expr/cuda/kernel_cache.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <optional>

namespace bigfft::detail::expr {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t digest_length = 16;

/// FNV-1a. It only has to notice damage, since an entry holds its whole key.
std::string digest_of(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return fmt::format("{:016x}", hash);
}

/// An entry is a digest of the rest, the key, a zero byte and the value.
std::optional<std::string> read_entry(const fs::path& path, const std::string& key) {
  constexpr std::uintmax_t largest = std::uintmax_t{1} << 28;
  std::error_code failure;
  const std::uintmax_t size = fs::file_size(path, failure);
  if (failure || size > largest || size <= digest_length) return std::nullopt;
  std::string entry(size, '\0');
  std::ifstream(path, std::ios::binary).read(entry.data(), static_cast<std::streamsize>(size));
  const std::string_view rest = std::string_view(entry).substr(digest_length);
  if (!entry.starts_with(digest_of(rest)) || !rest.starts_with(key + '\0')) return std::nullopt;
  return std::string(rest.substr(key.size() + 1));
}

void write_entry(const fs::path& path, const std::string& rest) {
  std::error_code failure;
  fs::create_directories(path.parent_path(), failure);
  std::string draft = path.string() + ".XXXXXX";
  const int file = mkstemp(draft.data());
  if (file < 0) return;
  const std::string entry = digest_of(rest) + rest;
  const bool written = write(file, entry.data(), entry.size()) == std::ssize(entry);
  if (close(file) == 0 && written) fs::rename(draft, path, failure);
  fs::remove(draft, failure);
}

}  // namespace

fs::path kernel_cache_folder() {
  const auto absolute = [](const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr && value[0] == '/' ? fs::path(value) : fs::path();
  };
  if (const fs::path caches = absolute("XDG_CACHE_HOME"); !caches.empty()) return caches / "bigfft";
  const fs::path home = absolute("HOME");
  return home.empty() ? home : home / ".cache" / "bigfft";
}

std::string cached_on_disk(const fs::path& folder, const std::string& key,
                           const std::function<std::string()>& make) {
  if (folder.empty()) return make();
  const fs::path path = folder / (digest_of(key) + ".kernel");
  if (std::optional<std::string> kept = read_entry(path, key)) return *std::move(kept);
  std::string value = make();
  write_entry(path, key + '\0' + value);
  return value;
}

}  // namespace bigfft::detail::expr
