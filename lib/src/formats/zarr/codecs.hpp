#pragma once

#include <memory>
#include <span>
#include <string>

#include <bigfft/types.hpp>

// From bytes to bytes.
namespace bigfft::detail::formats::zarr {

/// The codec of a list of texts: their count, and then each behind its length, in 4 little-endian bytes.
constexpr const char* varying_texts = "vlen-utf8";

enum class Codec { blosc, zstd, gzip, zlib, crc32c };

/// Throws InvalidArgument, which names `label`, if the codec is unknown or this build lacks it.
Codec codec_named(const std::string& name, const std::string& label);

/// The most that a chunk can take at any stage: data that does not compress grows a little.
constexpr Index packed_bound(Index bytes) { return bytes + bytes / 64 + 1024; }
/// What a codec allocates for itself.
Index codec_bytes(Codec codec, Index chunk_bytes);

/// Returns the size of the result. Nothing if the input is damaged, or the result does not fit.
std::optional<Index> unpack(Codec codec, std::span<const std::byte> from, std::span<std::byte> to);

/// Whether the data ends in its CRC-32C.
bool checksum_holds(std::span<const std::byte> data);

/// With Blosc's LZ4 and shuffle, for values of `size` bytes. `to` has room for `packed_bound`.
Index pack(std::span<const std::byte> from, Index size, std::span<std::byte> to);

}  // namespace bigfft::detail::formats::zarr
