#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <fstream>

#include "files/fixture.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"
#include "support/reference.hpp"

namespace bigfft::test {
namespace {

namespace fs = std::filesystem;

/// Splits the arrays of these tests into many tiles, and sends the larger ones through disk.
const Options tight{.threads = 3, .host_memory = MiB};

constexpr H5Z_filter_t counting_filter = 300;
int chunks_unpacked = 0;

/// A filter that only HDF5 can undo. It inverts every byte.
void register_counting_filter() {
  const auto invert = [](unsigned flags, std::size_t, const unsigned*, std::size_t bytes, std::size_t*,
                         void** data) {
    if ((flags & H5Z_FLAG_REVERSE) != 0) ++chunks_unpacked;
    for (std::size_t i = 0; i < bytes; ++i) static_cast<unsigned char*>(*data)[i] ^= 255;
    return bytes;
  };
  const H5Z_class2_t filter{H5Z_CLASS_T_VERS, counting_filter, 1, 1, "counting", nullptr, nullptr, invert};
  H5Zregister(&filter);
}

void counted(hid_t creation) { H5Pset_filter(creation, counting_filter, 0, 0, nullptr); }

/// In netCDF's order, where the checksum is shuffled too.
void all_filters(hid_t creation) {
  H5Pset_fletcher32(creation);
  H5Pset_shuffle(creation);
  gzip(creation);
}

/// A virtual dataset with the /data of each file as one index of its first axis.
void save_stack(const std::string& path, const std::vector<std::string>& files, const Shape& part) {
  Shape shape = part;
  shape.insert(shape.begin(), std::ssize(files));
  create_dataset(create_file(path), "data", shape, H5T_NATIVE_FLOAT, [&](hid_t creation) {
    std::vector<hsize_t> start(shape.size()), extent(shape.begin(), shape.end());
    for (extent[0] = 1; start[0] < files.size(); ++start[0]) {
      const Handle slot = space_of(shape);
      H5Sselect_hyperslab(slot, H5S_SELECT_SET, start.data(), nullptr, extent.data(), nullptr);
      H5Pset_virtual(creation, slot, files[start[0]].c_str(), "data", space_of(part));
    }
  });
}

void flip_byte(const std::string& path, std::size_t from_end) {
  std::string bytes = contents(path);
  bytes[bytes.size() - from_end] ^= 0x55;
  std::ofstream(path, std::ios::binary) << bytes;
}

}  // namespace

TEST_CASE_METHOD(Folder, "Every layout gives the same values, whole or in tiles", "[layouts]") {
  const Tensor values = numbers({70, 130, 23});
  const std::vector<Layout> layouts{
      {},
      chunked({7, 9, 11}),
      chunked({33, 100, 20}),
      chunked({5, 130, 1}, gzip),
      chunked({7, 9, 11}, all_filters),
      chunked({7, 9, 11}, [](hid_t creation) { H5Pset_fletcher32(creation); }),
      chunked({8, 16, 16}, [](hid_t creation) { H5Pset_scaleoffset(creation, H5Z_SO_INT, 0); }),
      chunked({8, 16, 16},
              [](hid_t creation) {
                gzip(creation);
                H5Pset_chunk_opts(creation, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS);
              }),
      [](hid_t creation) {
        H5Pset_external(creation, "first.raw", 0, 10000);
        H5Pset_external(creation, "second.raw", 16, H5F_UNLIMITED);
      }};
  for (std::size_t i = 0; i < layouts.size(); ++i) {
    CAPTURE(i);
    add_dataset(create_file("in.h5", i % 2 == 0 ? 512 : 0), "data", values, H5T_STD_I32LE, layouts[i]);
    CHECK(reads(values));
    CHECK(reads(values, {}, tight));
  }

  CHECK_THAT(refusal({.output = "first.raw", .force = true}), Says("first.raw"));
  fs::resize_file("second.raw", 1000);
  CHECK_THAT(refusal(), Says("second.raw"));

  const Tensor small = numbers({9, 10});
  save("in.h5", small, H5T_NATIVE_FLOAT, [](hid_t creation) { H5Pset_layout(creation, H5D_COMPACT); });
  CHECK(reads(small));
}

TEST_CASE_METHOD(Folder, "Pencils are read from any layout, flat ones too", "[layouts]") {
  const Tensor values = numbers({24, 7, 1500});
  const Tensor expected =
      direct_transform({.shape = values.shape, .type = Type::float32, .axes = {0}}, values);
  const Index size = count(values.shape);
  const std::vector<std::pair<Shape, Layout>> cases{{values.shape, {}},
                                                    {values.shape, chunked({5, 3, 100}, gzip)},
                                                    {{size}, {}},
                                                    {{1, size}, chunked({1, 40000})},
                                                    {{size}, chunked({999}, all_filters)},
                                                    {{size, 1}, chunked({500, 4}, gzip)}};
  for (const auto& stored : cases) {
    CAPTURE(text(stored.first), &stored - cases.data());
    save("in.h5", reshaped(values, stored.first), H5T_NATIVE_FLOAT, stored.second);
    const Tensor actual = result({.dims = values.shape, .axes = {0}}, FileTransform{}, tight);
    CHECK(relative_error(actual, expected) <= tolerance(Type::float32, 24));
  }
}

TEST_CASE_METHOD(Folder, "What was never written has the fill value", "[layouts]") {
  const double fill = 2.5;
  const Layout filled = [&](hid_t creation) { H5Pset_fill_value(creation, H5T_NATIVE_DOUBLE, &fill); };
  create_dataset(create_file("in.h5", 1024), "data", {10, 10}, H5T_NATIVE_FLOAT, filled);
  CHECK(reads({{10, 10}, [&](const Shape&) { return fill; }}));

  for (const bool never_filled : {false, true}) {
    {
      const Handle dataset = create_dataset(create_file("in.h5"), "data", {12, 12}, H5T_NATIVE_FLOAT,
                                            chunked({2, 2}, [&](hid_t creation) {
                                              gzip(creation);
                                              filled(creation);
                                              if (never_filled)
                                                H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
                                            }));
      const std::array<hsize_t, 2> origin{2, 4};
      const std::array<float, 4> ones{1, 1, 1, 1};
      const std::uint32_t gzip_skipped = 1;
      H5Dwrite_chunk(dataset, H5P_DEFAULT, gzip_skipped, origin.data(), sizeof(ones), ones.data());
    }
    CHECK(reads({{12, 12}, [&](const Shape& at) {
                   return at[0] / 2 == 1 && at[1] / 2 == 2 ? 1 : never_filled ? 0 : fill;
                 }}));
  }
}

TEST_CASE_METHOD(Folder, "A chunk is unpacked once, and its filter must be there", "[layouts]") {
  register_counting_filter();
  const Tensor values = numbers({96, 64, 64});
  save("in.h5", values, H5T_NATIVE_FLOAT, chunked({4, 16, 16}, counted));
  for (const Options& options : {Options{}, tight}) {
    chunks_unpacked = 0;
    attempt({}, FileTransform{}, options);
    CHECK(chunks_unpacked == 24 * 4 * 4);
  }
  CHECK(reads(values));

  save_stack("stack.h5", {"in.h5"}, values.shape);
  H5Zunregister(counting_filter);
  CHECK_THAT(refusal(), Says("filter 300") && Says("HDF5_PLUGIN_PATH"));
  CHECK_THAT(refusal({.input = "stack.h5"}), Says("filter 300"));
}

TEST_CASE_METHOD(Folder, "Tiles do not cut plain chunks, which are read whole", "[layouts]") {
  const Tensor values = numbers({96, 64, 64});
  save("in.h5", values, H5T_NATIVE_FLOAT, chunked({96, 1, 1}));
  CHECK(attempt({}, FileTransform{}, tight).report.passes[0].tile[0] == 96);
  CHECK(reads(values, {}, tight));
}

TEST_CASE_METHOD(Folder, "A virtual dataset needs all its sources, at any depth", "[layouts]") {
  const Tensor values = numbers({1, 2, 16, 18});
  fs::create_directory("scan");
  save("scan/0%.h5", reshaped(values.part({{0, 0, 0, 0}, {1, 1, 16, 18}}), {16, 18}), H5T_STD_I16BE);
  save("scan/1.h5", reshaped(values.part({{0, 1, 0, 0}, {1, 2, 16, 18}}), {16, 18}), H5T_NATIVE_FLOAT,
       chunked({5, 5}, gzip));
  save_stack("scan/stack.h5", {"0%%.h5", "/moved/away/1.h5"}, {16, 18});
  save_stack("in.h5", {"scan/stack.h5"}, {2, 16, 18});
  CHECK(reads(values));
  CHECK_THAT(refusal({.output = "scan/1.h5", .force = true}), Says("1.h5"));

  save("scan/1.h5", numbers({15, 18}));
  CHECK_THAT(refusal(), Says("1.h5") && Says("15x18"));
  create_file("scan/1.h5");
  CHECK_THAT(refusal(), Says("1.h5"));
  fs::remove("scan/1.h5");
  CHECK_THAT(refusal(), Says("1.h5") && Says("missing"));

  save_stack("in.h5", {"."}, {4});
  CHECK_THAT(refusal(), Says("its own source"));
}

TEST_CASE_METHOD(Folder, "A virtual dataset may have gaps, strides, and more sources than files can be open",
                 "[layouts]") {
  const Tensor source = numbers({4, 6});
  save("source.h5", source);
  for (const hsize_t step : {1, 2}) {
    create_dataset(create_file("in.h5"), "data", {9, 1, 5}, H5T_NATIVE_FLOAT, [&](hid_t creation) {
      using Triple = std::array<hsize_t, 3>;
      const Handle target = space_of({9, 1, 5});
      const Handle taken = space_of(source.shape);
      H5Sselect_hyperslab(target, H5S_SELECT_SET, Triple{2, 0, 0}.data(), Triple{step, 1, 1}.data(),
                          Triple{3, 1, 5}.data(), nullptr);
      H5Sselect_hyperslab(taken, H5S_SELECT_SET, Triple{1, 1}.data(), nullptr, Triple{3, 5}.data(), nullptr);
      H5Pset_virtual(creation, target, "source.h5", "data", taken);
      const float fill = 7;
      H5Pset_fill_value(creation, H5T_NATIVE_FLOAT, &fill);
    });
    CHECK(reads({{9, 1, 5}, [&](const Shape& at) {
                   const auto row = std::div(at[0] - 2, static_cast<Index>(step));
                   return at[0] >= 2 && row.rem == 0 && row.quot < 3 ? source[{row.quot + 1, at[2] + 1}] : 7;
                 }}));
  }

  const Tensor values = numbers({300, 8});
  std::vector<std::string> files(300);
  for (Index i = 0; i < 300; ++i) {
    files[i] = std::to_string(i) + ".h5";
    save(files[i], reshaped(values.part({{i, 0}, {i + 1, 8}}), {8}));
  }
  save_stack("in.h5", files, {8});
  save_stack("nested.h5", {"in.h5"}, values.shape);
  rlimit usual{};
  ::getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit low{256, usual.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &low);
  CHECK(reads(values));
  CHECK_THAT(refusal({.input = "nested.h5"}), Says("ulimit -n"));
  ::setrlimit(RLIMIT_NOFILE, &usual);
}

TEST_CASE_METHOD(Folder, "Links are followed, and each array counts once", "[layouts]") {
  const Tensor values = numbers({9, 10});
  fs::create_directory("my scans");
  add_dataset(create_file("my scans/völume 1.h5", 512), "scan 1/räw", values);
  {
    const Handle file = create_file("in.h5");
    H5Lcreate_external("my scans/völume 1.h5", "/", file, "outside", H5P_DEFAULT, H5P_DEFAULT);
    H5Lcreate_external("in.h5", "/", file, "itself", H5P_DEFAULT, H5P_DEFAULT);
    H5Lcreate_external("gone.h5", "/data", file, "broken", H5P_DEFAULT, H5P_DEFAULT);
    H5Lcreate_soft("/outside/scan 1/räw", file, "short", H5P_DEFAULT, H5P_DEFAULT);
    H5Lcreate_soft("/loop", file, "loop", H5P_DEFAULT, H5P_DEFAULT);
    H5Lcreate_hard(file, "/", file, "root", H5P_DEFAULT, H5P_DEFAULT);
  }
  CHECK_THAT(refusal(), Says("/broken") && Says("`dataset`"));
  CHECK(reads(values, {.dataset = "root/outside/scan 1/räw"}));
  CHECK_THAT(refusal({.dataset = "broken"}), Says("links to the file gone.h5"));
  CHECK_THAT(refusal({.dataset = "short", .output = "my scans/völume 1.h5", .force = true}),
             Says("völume 1.h5"));
}

TEST_CASE_METHOD(Folder, "A damaged file is refused by name", "[layouts]") {
  CHECK_THAT(refusal(), Says("in.h5"));
  std::ofstream("in.h5") << "plain text";
  CHECK_THAT(refusal(), Says("in.h5 is not an HDF5 file"));
  CHECK_THAT(refusal({.input = "."}), Says("the folder . is not"));

  const Tensor values = numbers({64, 64, 64});
  save("in.h5", values);
  fs::resize_file("in.h5", 5000);
  CHECK_THAT(refusal(), Says("in.h5") && Says("damaged"));

  for (const Layout& filter : {Layout(gzip), Layout([](hid_t creation) { H5Pset_fletcher32(creation); })}) {
    save("in.h5", values, H5T_NATIVE_FLOAT, chunked({32, 32, 32}, filter));
    flip_byte("in.h5", 1000);
    CHECK_THAT(refusal(), Says("in.h5") && Says("damaged"));
  }

  save("in.h5", values);
  FileJob job{.input = "in.h5", .output = "out.h5"};
  job.on_message = [](const std::string&) { fs::resize_file("in.h5", 100'000); };
  CHECK_THROWS_AS(run(job), InvalidArgument);
  CHECK_FALSE(fs::exists("out.h5"));
}

TEST_CASE_METHOD(Folder, "A type from a newer library is named as such", "[layouts]") {
  save("in.h5", numbers({4, 4}), H5T_IEEE_F32LE);
  std::string bytes = contents("in.h5");
  const std::size_t type_message = bytes.find(std::string("\x11\x20\x1f\x00\x04", 5));
  REQUIRE(type_message != std::string::npos);
  bytes[type_message] = '\xf1';  // The high four bits are the version.
  std::ofstream("in.h5", std::ios::binary) << bytes;
  CHECK_THAT(refusal(), Says("needs HDF5 2"));

  add_dataset(edit_file(), "mask", numbers({4, 4}));
  CHECK_THAT(refusal(), Says("/data") && Says("/mask"));
}

TEST_CASE_METHOD(Folder, "A small file cannot claim an enormous shape or chunk", "[layouts]") {
  create_dataset(create_file("in.h5"), "data", {4096, 4096, 4096}, H5T_NATIVE_FLOAT, chunked({8, 8, 8}));
  CHECK_THAT(refusal(), Says("4096x4096x4096") && Says("claims"));
  CHECK(attempt({.dry_run = true}).lengths == Shape{4096, 4096, 4096});

  create_dataset(create_file("in.h5"), "data", {GiB, GiB, GiB}, H5T_NATIVE_FLOAT, chunked({8, 8, 8}));
  CHECK_THAT(refusal({.dry_run = true}), Says("2^50"));

  create_dataset(create_file("in.h5"), "data", {8, 8, 8}, H5T_NATIVE_FLOAT,
                 chunked({1000, 1000, 1000}, gzip));
  CHECK_THAT(refusal(), Says("a chunk of 1000x1000x1000"));

  save("in.h5", numbers({80, 80, 80}), H5T_NATIVE_FLOAT, chunked({80, 80, 80}, gzip));
  CHECK_THROWS_AS(attempt({}, FileTransform{}, tight), BudgetTooSmall);
}

TEST_CASE_METHOD(Folder, "A read of HDF5's that the system fails is not blamed on the file", "[layouts]") {
  const Monitor spoil_descriptors = [](const Progress&) {
    const int write_only = ::open("/dev/null", O_WRONLY);
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator("/proc/self/fd")) {
      if (fs::equivalent(entry, "in.h5", ignored)) ::dup2(write_only, std::stoi(entry.path().filename()));
    }
    ::close(write_only);
  };
  const Layout left_to_hdf5 = [](hid_t creation) { H5Pset_scaleoffset(creation, H5Z_SO_INT, 0); };
  save("in.h5", numbers({16, 16}), H5T_NATIVE_INT, chunked({8, 8}, left_to_hdf5));
  CHECK_THROWS_AS(run({.input = "in.h5", .output = "out.h5"}, FileTransform{}, {}, spoil_descriptors),
                  IoError);
  CHECK(!fs::exists("out.h5"));
}

TEST_CASE_METHOD(Folder, "The host program's use of HDF5 is left alone", "[layouts]") {
  H5E_auto2_t usual = nullptr;
  void* usual_data = nullptr;
  H5Eget_auto2(H5E_DEFAULT, &usual, &usual_data);
  int reports = 0;
  H5Eset_auto2(
      H5E_DEFAULT, [](hid_t, void* counter) { return ++*static_cast<int*>(counter); }, &reports);
  {
    const Tensor values = numbers({9, 10});
    const Handle file = create_file("in.h5");
    add_dataset(file, "data", values);
    const auto open_objects = H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL);
    CHECK(reads(values));
    CHECK_THAT(refusal({.dataset = "absent"}), Says("absent"));
    CHECK(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL) == open_objects);
    CHECK(reports == 0);
    CHECK(H5Dopen2(file, "absent", H5P_DEFAULT) < 0);
    CHECK(reports == 1);
  }
  H5Eset_auto2(H5E_DEFAULT, usual, usual_data);
}

}  // namespace bigfft::test
