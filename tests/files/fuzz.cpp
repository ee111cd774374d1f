#include <array>
#include <fstream>

#include "files/fixture.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"

// Whatever is done to a header, a job ends with a result or a refusal. The sanitizers watch the rest.
namespace bigfft::test {
namespace {

using namespace std::string_literals;

const std::array words{"0"s,
                       "1"s,
                       "-1"s,
                       "4294967296"s,
                       "9223372036854775807"s,
                       "-9223372036854775808"s,
                       "1e400"s,
                       "null"s,
                       "NaN"s,
                       "[]"s,
                       "{}"s,
                       "\"\""s,
                       "[[1]]"s,
                       ","s,
                       ":"s,
                       "..."s,
                       ")"s,
                       "'"s,
                       "\0\0\0\0"s,
                       "\xff\xff\xff\xff"s,
                       "\xff\xff\xff\x7f"s,
                       "\x7f\xff\xff\xff"s,
                       "\0\0\0\x80"s};

/// Changes the first `length` bytes: a byte, a word of a binary header, or a token of a text.
std::string mutated(std::string bytes, Index length, Random& random) {
  for (Index changes = random.between(1, 3); changes > 0 && !bytes.empty(); --changes) {
    const Index at = random.between(0, std::min(length, std::ssize(bytes)) - 1);
    const std::string& word = words.at(random.between(0, std::ssize(words) - 1));
    const Index how = random.between(0, 9);
    if (how == 0) bytes.resize(at);
    if (how == 1 || how == 2) bytes[at] = static_cast<char>(random.between(0, how == 1 ? 255 : 12));
    if (how == 3 || how == 4) bytes.replace(at - at % 4, word.size(), word);
    if (how < 5) continue;
    const std::size_t start =
        std::min(bytes.find_first_not_of(" ,:[]{}()\n", bytes.find_first_of(" ,:[(", at)), bytes.size());
    bytes.replace(start, bytes.find_first_of(",:]})\n", start) - start, word);
  }
  return bytes;
}

void put(const std::filesystem::path& path, const std::string& bytes) {
  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
}

/// Says whether the job was done. A valid header may describe a huge array, so only a corner is read.
bool survives(const std::string& input, const std::string& select = "") {
  try {
    const std::vector<ArrayInfo> arrays = list_arrays({.input = input, .select = select});
    std::string corner;
    for (std::size_t axis = 0; !arrays.empty() && axis < arrays[0].shape.size(); ++axis) corner += ":5,";
    // Stopping before the commit saves two syncs.
    run({.input = input,
         .output = "out.csv",
         .axes = {-1},
         .before_commit = [](const FileResult&) { throw Cancelled("read"); },
         .select = select.empty() ? corner : select},
        FileSpectrum{}, {.threads = 1, .host_memory = 16 << 20});
  } catch (const Cancelled&) {
    return true;
  } catch (const InvalidArgument&) {
  }
  return false;
}

void fuzz(const std::string& input, const std::string& file, Index length = 1 << 20) {
  const std::string whole = contents(file);
  REQUIRE(survives(input));
  Random random(std::ssize(whole));
  int refused = 0;
  for (int round = 0; round < 300; ++round) {
    CAPTURE(file, round);
    put(file, mutated(whole, length, random));
    REQUIRE_NOTHROW(refused += survives(input) ? 0 : 1);
  }
  CHECK(refused > 0);
  put(file, whole);
}

std::string big_endian(std::initializer_list<std::uint8_t> numbers) {
  std::string bytes;
  for (const std::uint8_t number : numbers) bytes += "\0\0\0"s + static_cast<char>(number);
  return bytes;
}

}  // namespace

TEST_CASE_METHOD(Folder, "Damaged headers are refused or read", "[fuzz]") {
  for (const auto& [file, length] : {std::pair("in.npy", 90), {"in.mrc", 224}}) {
    generate({.output = file, .shape = {3, 4, 5}});
    fuzz(file, file, length);
  }
  // Two records of the variable u(t, x), which has the attribute valid_min.
  put("in.nc", "CDF\1" + big_endian({2, 10, 2, 1}) + "t\0\0\0"s + big_endian({0, 1}) + "x\0\0\0"s +
                   big_endian({3, 0, 0, 11, 1, 1}) + "u\0\0\0"s + big_endian({2, 0, 1, 12, 1, 9}) +
                   "valid_min\0\0\0"s + big_endian({4, 1, 0, 4, 12, 124, 1, 2, 3, 4, 5, 6}));
  fuzz("in.nc", "in.nc");
}

#if HAS_TIFF
TEST_CASE_METHOD(Folder, "Damaged TIFF directories and descriptions are refused or read", "[fuzz]") {
  save("in.h5", numbers({2, 3, 4, 5}));
  set_attribute("in.h5", "element_size_um", {1, 2, 3});
  for (const char* file : {"in.tif", "in.ome.tif"}) {
    attempt({.output = file, .axes = {-1}}, Filter{.gaussian = 0});
    fuzz(file, file, 800);
  }
  generate({.output = "shaped.tif", .shape = {3, 4, 5}});
  fuzz("shaped.tif", "shaped.tif", 500);
}
#endif

TEST_CASE_METHOD(Folder, "Damaged Zarr metadata is refused or read", "[fuzz]") {
  put("2.zarr/.zgroup", R"({"zarr_format": 2})");
  put("2.zarr/.zattrs",
      R"({"multiscales": [{"axes": [{"name": "y", "unit": "nm"}, "x"], "datasets": [{"path": "0",
      "coordinateTransformations": [{"scale": [1, 2]}, {"translation": [3, 4]}]}, {"path": "1"}]}]})");
  put("2.zarr/0/.zarray",
      R"({"zarr_format": 2, "shape": [4, 6], "chunks": [2, 3], "dtype": "<i2", "order": "F",
      "compressor": null, "filters": [], "fill_value": 0, "dimension_separator": "."})");
  put("2.zarr/0/.zattrs", R"({"_ARRAY_DIMENSIONS": ["y", "x"], "units": "m", "bigfft_axis_steps": [1, 2]})");
  put("2.zarr/0/0.0", std::string(12, '\1'));
  for (const char* file : {"2.zarr/.zattrs", "2.zarr/0/.zarray", "2.zarr/0/.zattrs"}) fuzz("2.zarr", file);

  put("3.zarr/zarr.json", R"({"zarr_format": 3, "node_type": "array", "shape": [4, 6], "data_type": "float16",
      "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [2, 6]}}, "fill_value": "0x3c00",
      "chunk_key_encoding": {"name": "default"}, "dimension_names": ["y", null],
      "codecs": [{"name": "sharding_indexed", "configuration": {"chunk_shape": [2, 3], "index_codecs": ["bytes"],
      "codecs": [{"name": "transpose", "configuration": {"order": [1, 0]}}, "bytes"]}}]})");
  put("3.zarr/c/0/0",
      std::string(12, '\1') + std::string(8, '\0') + "\x0c" + std::string(7, '\0') + std::string(16, '\xff'));
  for (const char* file : {"3.zarr/zarr.json", "3.zarr/c/0/0"}) fuzz("3.zarr", file);

  put("3.zarr/zarr.json", R"({"zarr_format": 3, "node_type": "array", "shape": )" + std::string(500000, '[') +
                              std::string(500000, ']') + "}");
  CHECK_THAT(refusal({.input = "3.zarr"}), Says("shape") && Says("past the limit"));
}

TEST_CASE_METHOD(Folder, "A garbled selection is refused or read", "[fuzz]") {
  generate({.output = "in.npy", .shape = {3, 4, 5, 6}});
  Random random(1);
  int done = 0;
  for (int round = 0; round < 1000; ++round) {
    const std::string select = mutated("[-1, 1:3:1, ..., :-2]", 100, random);
    CAPTURE(select);
    REQUIRE_NOTHROW(done += survives("in.npy", select) ? 1 : 0);
  }
  CHECK(done > 10);
}

}  // namespace bigfft::test
