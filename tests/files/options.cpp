#include <chrono>
#include <thread>

#include "files/fixture.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"
#include "support/reference.hpp"

namespace bigfft::test {
namespace {

using Axes = std::vector<int>;

bool close(const Tensor& actual, const Tensor& expected) {
  return actual.shape == expected.shape &&
         relative_error(actual, expected) <= 2 * tolerance(Type::float32, count(expected.shape));
}

/// As `numpy.fft.fftshift`.
Tensor shifted(const Tensor& spectrum, const Axes& axes) {
  return {spectrum.shape, [&](Shape index) {
            for (const int axis : axes)
              index[axis] = (index[axis] + (spectrum.shape[axis] + 1) / 2) % spectrum.shape[axis];
            return spectrum[index];
          }};
}

void save_zeros(const Shape& shape) { create_dataset(create_file("in.h5"), "data", shape, H5T_NATIVE_FLOAT); }

const FileJob to_spectrum{.output = "spectrum.h5", .force = true};
const FileJob from_spectrum{.input = "spectrum.h5"};

}  // namespace

TEST_CASE_METHOD(Folder, "The dataset is found when there is no doubt", "[options]") {
  const auto add = [](const char* name, const Shape& shape, hid_t type = H5T_NATIVE_FLOAT) {
    create_dataset(edit_file(), name, shape, type);
  };
  const auto found = [&](const Shape& dims = {}) {
    return attempt({.dims = dims, .dry_run = true}).input_shape;
  };
  create_file("in.h5");
  add("time", {});
  add("empty", {0, 3});
  add("names", {4, 4}, H5T_C_S1);
  CHECK_THAT(refusal(), Says("no numeric array") && Says("/names  4x4 string"));
  for (const char* name : {"time", "empty", "names", "/"})
    CHECK_THAT(refusal({.dataset = name}), Says("in.h5"));

  add("x", {30});
  CHECK(found() == Shape{30});
  add("scan/first", {1, 8, 9}, H5T_STD_U16LE);
  CHECK(found() == Shape{1, 8, 9});
  add("scan/second", {10, 11});
  CHECK_THAT(refusal(),
             Says("`dataset`") && Says("/scan/first  1x8x9 uint16") && Says("/scan/second  10x11 float32"));
  CHECK(found({8, 9}) == Shape{1, 8, 9});
  CHECK(found({5, 6}) == Shape{5, 6});
  CHECK_THAT(refusal({.dims = {7, 7}}), Says("/scan/first"));
  CHECK_THAT(refusal({.dataset = "third"}), Says("/third") && Says("/scan/second"));
}

TEST_CASE_METHOD(Folder, "Dims and axes choose what is transformed", "[options]") {
  struct Case {
    Shape shape, dims;
    Axes given, expected;
  };
  const std::vector<Case> cases{{{1, 8, 1, 9}, {}, {}, {1, 3}},
                                {{1, 1}, {}, {}, {1}},
                                {{5, 6, 7}, {}, {-1, 0}, {0, 2}},
                                {{3, 8, 8, 8}, {8, 8, 8}, {}, {1, 2, 3}},
                                {{8, 8, 8, 3}, {8, 8, 8}, {}, {0, 1, 2}},
                                {{8, 8, 8, 1}, {8, 8, 8, 1}, {}, {0, 1, 2}},
                                {{4, 1}, {4, 1}, {}, {0, 1}},
                                {{5, 6, 7}, {5, 7}, {2, 0}, {0, 2}},
                                {{8, 8, 8}, {8, 8}, {1, 2}, {1, 2}},
                                {{210}, {5, 6, 7}, {}, {0, 1, 2}},
                                {{210}, {5, 6, 7}, {2, 1, 0}, {0, 1, 2}},
                                {{420, 1}, {2, 5, 6, 7}, {1, 2, 3}, {1, 2, 3}}};
  for (const Case& one : cases) {
    CAPTURE(text(one.shape), text(one.dims));
    save_zeros(one.shape);
    CHECK(attempt({.dims = one.dims, .axes = one.given, .dry_run = true}).axes == one.expected);
  }

  save_zeros({8, 8, 8, 5});
  CHECK_THAT(refusal(), Says("`axes`") && Says("8x8x8x5"));
  CHECK_THAT(refusal({.dims = {8, 8}}), Says("`axes` 0,1") && Says("`axes` 1,2"));
  CHECK_THAT(refusal({.dims = {16, 160}}), Says("16x160") && Says("8x8x8x5"));
  CHECK_THAT(refusal({.dims = {8, 5}, .axes = {0, 1}}), Says("8x5") && Says("8x8x8x5"));
  CHECK_THAT(refusal({.dims = {0, 8}}), Says("`dims`"));
  for (const Axes& axes : {Axes{4}, {-5}, {1, -3}, {0, 1, 2, 3}})
    CHECK_THAT(refusal({.axes = axes}), Says("`axes`"));
  save_zeros(Shape(9, 1));
  CHECK_THAT(refusal(), Says("9 axes"));
}

TEST_CASE_METHOD(Folder, "Channels draw a warning unless the axes were named", "[options]") {
  save_zeros({32, 32, 3});
  attempt();
  CHECK_THAT(messages, Says("channels") && Says("`axes` 0,1"));
  attempt({.axes = {0, 1, 2}});
  CHECK_THAT(messages, !Says("channels"));
}

TEST_CASE_METHOD(Folder, "An inverse undoes any forward transform from its attributes", "[options]") {
  const Tensor values = numbers({5, 6, 7});
  save("in.h5", values);
  for (const Axes& axes : {Axes{0, 1, 2}, {0, 1}, {0}}) {
    for (const FileTransform& forward : {FileTransform{.norm = Norm::ortho}, FileTransform{.shift = true},
                                         FileTransform{.full = true, .shift = true, .norm = Norm::forward}}) {
      CAPTURE(axes, forward.full, forward.shift.has_value());
      FileJob job = to_spectrum;
      job.axes.assign(axes.rbegin(), axes.rend());
      const Tensor spectrum = direct_transform({.shape = values.shape,
                                                .type = forward.full ? Type::complex64 : Type::float32,
                                                .axes = axes,
                                                .norm = forward.norm.value_or(Norm::backward)},
                                               values);
      const Axes centred = forward.shift ? Axes(axes.begin(), axes.end() - (forward.full ? 0 : 1)) : Axes{};
      CHECK(close(result(job, forward), shifted(spectrum, centred)));
      CHECK(close(result(from_spectrum, FileTransform{.inverse = true}), values));
      CHECK(stored_size("out.h5") == (forward.full ? 8 : 4));
    }
  }
  CHECK_THAT(refusal(from_spectrum, FileTransform{.inverse = true, .real = true}), Says("`real`"));
}

TEST_CASE_METHOD(Folder, "Explicit options win over the attributes", "[options]") {
  const Tensor values = numbers({5, 6, 7});
  save("in.h5", values);
  const Tensor spectrum = result(to_spectrum, FileTransform{.shift = true});
  const auto inverse = [&](const Shape& shape, Type type, const Axes& axes) {
    return direct_transform({shape, type, axes, Direction::inverse, Norm::backward, {}, {}, spectrum.shape},
                            spectrum);
  };
  const FileTransform unshifted{.inverse = true, .shift = false};
  CHECK(close(result(from_spectrum, FileTransform{.inverse = true, .norm = Norm::forward}),
              values.scaled(210)));
  CHECK(close(result({.input = "spectrum.h5", .dims = {5, 6, 6}}, unshifted),
              inverse({5, 6, 6}, Type::float32, {})));
  CHECK(close(result({.input = "spectrum.h5", .axes = {1, -1}}, unshifted),
              inverse({5, 6, 7}, Type::float32, {1, 2})));
  CHECK(close(result({.input = "spectrum.h5", .axes = {0}}, unshifted),
              inverse({5, 6, 4}, Type::complex64, {0})));
  CHECK(close(result({.input = "spectrum.h5", .dims = {5, 8, 12}},
                     FileTransform{.inverse = true, .resize = true, .shift = false}),
              inverse({5, 8, 12}, Type::float32, {})));
  CHECK_THAT(refusal({.input = "spectrum.h5", .dims = {5, 6, 12}}, unshifted), Says("`resize`"));
}

TEST_CASE_METHOD(Folder, "Attributes that do not fit are refused", "[options]") {
  save("in.h5", numbers({5, 6}));
  const std::vector<std::pair<const char*, std::vector<double>>> faults{
      {"bigfft_field_shape", {5, 8}}, {"bigfft_field_shape", {6}}, {"bigfft_axes", {1, 0}},
      {"bigfft_axes", {2}},           {"bigfft_axes", {0.5}},      {"bigfft_shifted", {2}},
      {"bigfft_norm", {1}},           {"bigfft_spectrum", {1}}};
  for (const auto& fault : faults) {
    attempt(to_spectrum);
    set_attribute("spectrum.h5", fault.first, fault.second);
    CHECK_THAT(refusal(from_spectrum, FileTransform{.inverse = true}),
               Says(std::string(fault.first) + " of /data"));
  }
  set_attribute("spectrum.h5", "bigfft_format_version", {3});
  CHECK_THAT(refusal(from_spectrum, FileTransform{.inverse = true}), Says("format version 3"));
}

TEST_CASE_METHOD(Folder, "A spectrum from another program is inverted as NumPy does", "[options]") {
  const Tensor spectrum = numbers({6, 5, 4}, -100, 100, true);
  const auto inverse = [&](const Shape& shape, Type type) {
    return direct_transform({.shape = shape, .type = type, .direction = Direction::inverse}, spectrum);
  };
  const FileTransform real{.inverse = true, .real = true};
  save("in.h5", spectrum, complex_type(H5T_NATIVE_FLOAT));
  CHECK(close(result({}, FileTransform{.inverse = true}), inverse({6, 5, 4}, Type::complex64)));
  CHECK(close(result({}, real), inverse({6, 5, 6}, Type::float32)));
  CHECK(close(result({.dims = {6, 5, 7}}, real), inverse({6, 5, 7}, Type::float32)));
  CHECK_THAT(refusal({.dims = {6, 5, 9}}, real), Says("6x5x9") && Says("6x5x4"));

  save("in.h5", reshaped(spectrum, {120}), complex_type(H5T_NATIVE_FLOAT));
  CHECK(close(result({.dims = {6, 5, 7}}, real), inverse({6, 5, 7}, Type::float32)));
  save_zeros({6, 1});
  CHECK_THAT(refusal({.axes = {0, 1}}, real), Says("`dims`"));
}

TEST_CASE_METHOD(Folder, "Resizing crops and pads", "[options]") {
  const Tensor values = numbers({1, 6, 7});
  save("in.h5", values);
  const auto check = [&](const Shape& dims, const Axes& given, const Shape& shape, const Axes& axes) {
    const Problem problem{.shape = shape, .type = Type::float32, .axes = axes, .resize_from = values.shape};
    CHECK(close(result({.dims = dims, .axes = given}, FileTransform{.resize = true}),
                direct_transform(problem, values)));
  };
  check({2, 4, 9}, {}, {2, 4, 9}, {0, 1, 2});
  check({8, 5}, {}, {1, 8, 5}, {1, 2});
  check({9}, {1}, {1, 9, 7}, {1});
  CHECK_THAT(refusal({.dims = {9}}, FileTransform{.resize = true}), Says("`axes`"));
}

TEST_CASE_METHOD(Folder, "What is cropped away is not read", "[options]") {
  Tensor values = numbers({20, 24, 28});
  const Problem problem{.shape = {9, 1, 30}, .type = Type::float32, .resize_from = values.shape};
  const Tensor expected = direct_transform(problem, values);
  values.values.back() = NAN;
  for (const Layout& layout : {Layout{}, chunked({16, 5, 8}), chunked({16, 5, 8}, gzip)}) {
    save("in.h5", values, H5T_NATIVE_FLOAT, layout);
    CHECK(close(result({.dims = problem.shape}, FileTransform{.resize = true, .verify = true}), expected));
  }
}

TEST_CASE_METHOD(Folder, "Options that do not apply are refused", "[options]") {
  save_zeros({6, 7});
  CHECK_THAT(refusal({}, FileTransform{.real = true}), Says("`real` needs `inverse`"));
  CHECK_THAT(refusal({}, FileTransform{.inverse = true, .full = true}), Says("`full`"));
  CHECK_THAT(refusal({}, FileTransform{.resize = true}), Says("`resize` needs `dims`"));
  CHECK_THAT(refusal({.spacing = {2}}), Says("`spacing`"));
  CHECK_THAT(refusal({.spacing = {2}}, FileConvolution{"in.h5"}), Says("`spacing`"));
  CHECK_THAT(refusal({.spacing = {1, 2, 3}}, Poisson{}), Says("`spacing`"));
  CHECK_THAT(refusal({.spacing = {0}}, Poisson{}), Says("`spacing`"));
  CHECK_THAT(refusal({}, FileConvolution{}), Says("`kernel`"));
  CHECK_THAT(refusal({.output_dataset = "k"}, FileSpectrum{}), Says("`out_dataset`"));
  for (const char* name : {"/", "a/", "a/./b"})
    CHECK_THAT(refusal({.output_dataset = name}), Says("`out_dataset`"));
  CHECK_THAT(refusal({.dims = {6, 7}, .assumed_type = Type::float32}), Says("`type`"));
  CHECK_THAT(refusal({.input = "in.h5", .dry_run = true, .assumed_type = Type::float32}), Says("`type`"));
  CHECK_THAT(refusal({.dry_run = true, .assumed_type = Type::float32}), Says("`dims`"));
}

TEST_CASE_METHOD(Folder, "A plan needs no input", "[options]") {
  const FileResult planned = attempt({.dims = {3, 64, 64, 64},
                                      .axes = {1, 2, 3},
                                      .precision = Precision::float64,
                                      .dry_run = true,
                                      .assumed_type = Type::float32});
  CHECK(planned.lengths == Shape{64, 64, 64});
  CHECK(planned.input_type == Type::float64);
  CHECK(attempt({.dims = {8, 9}, .dry_run = true, .assumed_type = Type::complex64},
                FileTransform{.inverse = true, .real = true})
            .input_shape == Shape{8, 5});
  CHECK(std::filesystem::is_empty("."));
}

TEST_CASE_METHOD(Folder, "Outputs are named after their operation, and only a spectrum is no field",
                 "[options]") {
  std::filesystem::create_directory("scans");
  save("scans/day.1.nc", numbers({6, 7}));
  save("kernel.h5", numbers({3, 3}));
  const auto output = [](const char* input, const FileOperation& operation) {
    return run({.input = input}, operation).output.string();
  };
  CHECK(output("scans/day.1.nc", FileTransform{}) == "scans/day.1.fft.h5");
  CHECK(output("scans/day.1.fft.h5", FileTransform{.inverse = true}) == "scans/day.1.fft.ifft.h5");
  CHECK(output("scans/day.1.fft.ifft.h5", Poisson{}) == "scans/day.1.fft.ifft.poisson.h5");
  CHECK(output("scans/day.1.nc", Filter{.gaussian = 1}) == "scans/day.1.filter.h5");
  CHECK(output("scans/day.1.filter.h5", FileSpectrum{}) == "scans/day.1.filter.spectrum.csv");
  CHECK(output("scans/day.1.nc", FileConvolution{"kernel.h5"}) == "scans/day.1.convolve.h5");
  for (const FileOperation& operation : {FileOperation(Poisson{}),
                                         {Filter{.gaussian = 1}},
                                         {FileSpectrum{}},
                                         {FileConvolution{"kernel.h5"}}}) {
    CHECK_THAT(refusal({.input = "scans/day.1.fft.h5"}, operation), Says("is a spectrum"));
  }
  CHECK_THAT(refusal({.input = "kernel.h5"}, FileConvolution{"scans/day.1.fft.h5"}), Says("is a spectrum"));
}

TEST_CASE_METHOD(Folder, "A kernel is read in the input's precision, with or without batch axes",
                 "[options]") {
  const Tensor values = numbers({9, 2, 10});
  const Tensor kernel = numbers({3, 1, 4}, -9, 9, true);
  save("in.h5", values);
  add_dataset(create_file("kernel.h5"), "plain", reshaped(kernel, {3, 4}), complex_type(H5T_NATIVE_DOUBLE),
              chunked({2, 3}, gzip));
  add_dataset(edit_file("kernel.h5"), "batched", kernel, complex_type(H5T_NATIVE_FLOAT));
  for (const char* name : {"plain", "batched"}) {
    CHECK(close(result({.axes = {0, 2}}, FileConvolution{"kernel.h5", name}),
                direct_convolution(values, kernel, Boundary::zero)));
    CHECK(stored_size("out.h5") == 8);
  }
  CHECK_THAT(refusal({}, FileConvolution{"kernel.h5"}), Says("`kernel_dataset`"));
  CHECK_THAT(refusal({}, FileConvolution{"kernel.h5", "plain"}), Says("kernel 3x4"));
  CHECK_THAT(refusal({.output = "kernel.h5", .force = true}, FileConvolution{"kernel.h5", "batched"}),
             Says("kernel.h5"));
}

TEST_CASE_METHOD(Folder, "The same job writes the same bytes", "[options]") {
  save("in.h5", numbers({6, 7}));
  const FileJob job{.output_dataset = "k space/é"};
  const Tensor spectrum = result(job);
  const std::string first = contents("out.h5");
  // HDF5's timestamps count seconds.
  std::this_thread::sleep_for(std::chrono::seconds(1));
  attempt(job);
  CHECK((contents("out.h5") == first));
  CHECK((first.size() - 8 * spectrum.values.size()) % 4096 == 0);
}

TEST_CASE_METHOD(Folder, "A power spectrum's columns count against the host budget", "[options]") {
  save("in.h5", numbers({6, 7}));
  const FileSpectrum many{.bins = 100000};
  const FileResult result = attempt({}, many);
  const Index columns = 4 * std::ssize(result.spectrum.total) * Index{sizeof(double)};
  CHECK(result.report.memory.host_bytes >= columns);
  CHECK_THROWS_AS(attempt({}, many, {.host_memory = columns - 1}), BudgetTooSmall);
}

}  // namespace bigfft::test
