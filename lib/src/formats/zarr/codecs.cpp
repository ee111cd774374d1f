#include "formats/zarr/codecs.hpp"

#include <fmt/format.h>
#include <libdeflate.h>

#ifdef BIGFFT_WITH_BLOSC
#include <blosc.h>
#endif
#ifdef BIGFFT_WITH_ZSTD
#include <zstd.h>
#endif

#include <bigfft/errors.hpp>

#include "formats/bytes.hpp"
#include "support/numbers.hpp"

namespace bigfft::detail::formats::zarr {
namespace {

using From = std::span<const std::byte>;
using To = std::span<std::byte>;

std::optional<Index> inflate(Codec codec, From from, To to) {
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> state(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!state) throw std::bad_alloc();
  std::size_t bytes = 0;
  const auto decompress = codec == Codec::gzip ? libdeflate_gzip_decompress : libdeflate_zlib_decompress;
  if (decompress(state.get(), from.data(), from.size(), to.data(), to.size(), &bytes) != LIBDEFLATE_SUCCESS)
    return {};
  return bytes;
}

std::uint32_t crc32c(From data) {
  static constexpr auto table = [] {
    std::array<std::uint32_t, 256> remainders{};
    for (std::uint32_t i = 0; i < remainders.size(); ++i) {
      remainders[i] = i;
      for (int bit = 0; bit < 8; ++bit) remainders[i] = remainders[i] >> 1 ^ (remainders[i] & 1) * 0x82f63b78;
    }
    return remainders;
  }();
  std::uint32_t sum = ~0U;
  for (const std::byte byte : data)
    sum = sum >> 8 ^ table[(sum ^ std::to_integer<std::uint32_t>(byte)) & 255];
  return ~sum;
}

std::optional<Index> without_checksum(From from, To to) {
  if (!checksum_holds(from) || from.size() - 4 > to.size()) return {};
  std::ranges::copy(from.first(from.size() - 4), to.begin());
  return from.size() - 4;
}

}  // namespace

bool checksum_holds(From data) {
  if (data.size() < 4) return false;
  const std::string_view sum(reinterpret_cast<const char*>(data.last(4).data()), 4);
  return crc32c(data.first(data.size() - 4)) == number_at<std::uint32_t>(sum, 0, std::endian::little);
}

Codec codec_named(const std::string& name, const std::string& label) {
  constexpr std::array<std::string_view, 5> names{"blosc", "zstd", "gzip", "zlib", "crc32c"};
  constexpr std::string_view prefix = "numcodecs.";
  const auto* found = std::ranges::find(names, name.starts_with(prefix) ? name.substr(prefix.size()) : name);
  if (found == names.end()) {
    throw InvalidArgument(fmt::format(
        "{} uses the codec '{:.60}', which bigfft does not read; save it with Blosc, zstd or gzip", label,
        name));
  }
  const auto codec = static_cast<Codec>(found - names.begin());
  bool is_built = true;
#ifndef BIGFFT_WITH_BLOSC
  is_built &= codec != Codec::blosc;
#endif
#ifndef BIGFFT_WITH_ZSTD
  is_built &= codec != Codec::zstd;
#endif
  if (is_built) return codec;
  throw InvalidArgument(
      fmt::format("{0} needs {1}, which this bigfft was built without; install lib{1}-dev, and build again",
                  label, *found));
}

Index codec_bytes(Codec codec, Index chunk_bytes) {
  // Blosc works on blocks of at most a few MiB, and may use zstd.
  if (codec == Codec::blosc) return 2 * std::min(chunk_bytes, 2 * MiB) + 96 * KiB;
  return codec == Codec::zstd ? 160 * KiB : 16 * KiB;
}

std::optional<Index> unpack(Codec codec, From from, To to) {
#ifdef BIGFFT_WITH_BLOSC
  if (std::size_t bytes = 0; codec == Codec::blosc) {
    if (blosc_cbuffer_validate(from.data(), from.size(), &bytes) != 0 || bytes > to.size()) return {};
    const int done = blosc_decompress_ctx(from.data(), to.data(), to.size(), 1);
    return done > 0 ? std::optional<Index>(done) : std::nullopt;
  }
#endif
#ifdef BIGFFT_WITH_ZSTD
  if (codec == Codec::zstd) {
    const std::size_t bytes = ZSTD_decompress(to.data(), to.size(), from.data(), from.size());
    return ZSTD_isError(bytes) == 0 ? std::optional<Index>(bytes) : std::nullopt;
  }
#endif
  return codec == Codec::crc32c ? without_checksum(from, to) : inflate(codec, from, to);
}

Index pack([[maybe_unused]] From from, [[maybe_unused]] Index size, [[maybe_unused]] To to) {
#ifdef BIGFFT_WITH_BLOSC
  const int bytes =
      blosc_compress_ctx(5, BLOSC_SHUFFLE, size, from.size(), from.data(), to.data(), to.size(), "lz4", 0, 1);
  if (bytes > 0) return bytes;
#endif
  throw Error("Blosc could not pack a chunk");
}

}  // namespace bigfft::detail::formats::zarr
