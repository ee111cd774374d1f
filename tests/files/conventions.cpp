#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <thread>

#include "files/fixture.hpp"
#include "support/catch.hpp"

// netCDF's conventions are compared with the netCDF4 package in tests/formats.
namespace bigfft::test {

TEST_CASE_METHOD(Folder, "MATLAB's text, empty arrays and objects are not numbers", "[conventions]") {
  const Tensor values = numbers({6, 7});
  create_file("in.h5", 512);
  const auto add = [](const char* name, const Shape& shape, const char* kind, bool empty = false) {
    add_dataset(edit_file(), "data", numbers(shape), H5T_STD_I16LE);
    set_text("in.h5", "MATLAB_class", kind);
    if (empty) set_attribute("in.h5", "MATLAB_empty", {1}, H5T_NATIVE_UINT8);
    H5Lmove(edit_file(), "data", H5L_SAME_LOC, name, H5P_DEFAULT, H5P_DEFAULT);
  };
  add("title", {12, 2}, "char");
  add("nothing", {2}, "double", true);
  add("when", {1, 6}, "datetime");
  CHECK_THAT(refusal(), Says("no numeric array") && Says("/title  12x2 MATLAB char"));
  for (const char* name : {"title", "nothing", "when"})
    CHECK_THAT(refusal({.dataset = name}), Says("not a numeric array") && Says("MATLAB"));
  add_dataset(edit_file(), "#refs#/a", numbers({3, 3}));
  add("volume", values.shape, "int16");
  CHECK(reads(values));
}

TEST_CASE_METHOD(Folder, "Only netCDF has a default fill, a missing_value and a valid range",
                 "[conventions]") {
  Tensor values = numbers({6, 7}, 10, 90);
  values.values[8] = 65535;
  values.values[9] = 5;
  save("in.h5", values, H5T_STD_U16LE);
  set_attribute("in.h5", "missing_value", {5}, H5T_STD_U16LE);
  CHECK(reads(values));

  H5Aclose(H5Acreate2(edit_file(), "_NCProperties", H5T_C_S1, space_of({}), H5P_DEFAULT, H5P_DEFAULT));
  CHECK_THAT(refusal(), Says("[1, 1]") && Says("netCDF's fill value") && Says("`missing`"));
  values.values[8] = values.values[9] = -1;
  CHECK(reads(values, {.missing = -1}));
  set_attribute("in.h5", "valid_range", {20, 80});
  for (Complex& value : values.values) value = value.real() < 20 || value.real() > 80 ? -1 : value;
  CHECK(reads(values, {.missing = -1}));
}

TEST_CASE_METHOD(Folder, "An attribute whose type has no bits is not a number", "[conventions]") {
  const Tensor values = numbers({6, 7});
  // Version 1 of an integer type, signed and 2 bytes long, then its offset and its precision.
  const std::string type("\x10\x08\0\0\x02\0\0\0\0\0\x10\0", 12);
  for (const std::string name : {"scale_factor", "_FillValue", "comment"}) {
    save("in.h5", values);
    set_attribute("in.h5", name.c_str(), {2}, H5T_STD_I16LE);
    std::string bytes = contents("in.h5");
    bytes.at(bytes.find(type) + 10) = 0;
    std::ofstream("in.h5") << bytes;
    // Newer versions of HDF5 find the damage themselves.
    const std::string message = refusal();
    if (name == "comment" && message.empty()) {
      CHECK(reads(values));
    } else {
      CHECK_THAT(message, Says(name) || Says("damaged"));
    }
  }
}

TEST_CASE_METHOD(Folder, "A child that is forked during a job can read files", "[conventions]") {
  // A sanitizer's allocator is not safe to fork: the child would wait for a lock that the other thread held.
  if (sanitized) return;
  save("in.h5", numbers({6, 7}), H5T_NATIVE_FLOAT, chunked({2, 3}, gzip));
  const FileJob job{.input = "in.h5", .dry_run = true};
  const Options options{.backend = Backend::cpu, .threads = 1};
  run(job, FileTransform{}, options);
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) run(job, FileTransform{}, options);
  });
  for (int round = 0; round < 20; ++round) {
    const pid_t child = ::fork();
    if (child == 0) {
      ::alarm(30);
      ::_exit(run(job, FileTransform{}, options).input_shape == Shape{6, 7} ? 0 : 1);
    }
    int status = -1;
    ::waitpid(child, &status, 0);
    REQUIRE(status == 0);
  }
}

}  // namespace bigfft::test
