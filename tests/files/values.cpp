#include <array>
#include <cmath>

#include "files/fixture.hpp"
#include "support/catch.hpp"

namespace bigfft::test {
namespace {

Handle float_type(std::size_t exponent_bits, std::size_t mantissa_bits, H5T_order_t order = H5T_ORDER_LE) {
  Handle type = H5Tcopy(H5T_IEEE_F32LE);
  H5Tset_fields(type, exponent_bits + mantissa_bits, mantissa_bits, exponent_bits, 0, mantissa_bits);
  H5Tset_precision(type, 1 + exponent_bits + mantissa_bits);
  H5Tset_size(type, (1 + exponent_bits + mantissa_bits) / 8);
  H5Tset_ebias(type, (1U << (exponent_bits - 1)) - 1);
  H5Tset_order(type, order);
  return type;
}

Handle integer_type(std::size_t bits, std::size_t bytes) {
  Handle type = H5Tcopy(H5T_STD_I32BE);
  H5Tset_precision(type, bits);
  H5Tset_size(type, bytes);
  return type;
}

Tensor with(Tensor values, const Shape& index, Complex value) {
  values.values[offset_of(index, values.strides)] = value;
  return values;
}

Tensor unpacked(const Tensor& stored, double scale, double offset) {
  return {stored.shape, [&](const Shape& index) { return stored[index] * scale + offset; }};
}

}  // namespace

TEST_CASE_METHOD(Folder, "Every width and byte order is read, in its default precision", "[values]") {
  const auto check = [&](hid_t type, const Tensor& values, Type precision) {
    CAPTURE(H5Tget_class(type), H5Tget_precision(type), H5Tget_order(type), H5Tget_size(type));
    for (const Layout& layout : {Layout{}, chunked({4, 7}, gzip)}) {
      save("in.h5", values, type, layout);
      CHECK(reads(values));
      CHECK(stored_size("out.h5") == 2 * size_of(precision));
    }
  };
  const Shape shape{60, 20};
  check(H5T_STD_I8LE, numbers(shape, -128, 127), Type::float32);
  check(H5T_STD_U8LE, numbers(shape, 0, 255), Type::float32);
  check(H5T_STD_I16BE, numbers(shape, -32768, 32767), Type::float32);
  check(H5T_STD_U16LE, numbers(shape, 0, 65535), Type::float32);
  check(H5T_STD_I32LE, numbers(shape, -2 * GiB, 2 * GiB - 1), Type::float64);
  check(H5T_STD_U32BE, numbers(shape, 0, 4 * GiB - 1), Type::float64);
  check(H5T_STD_I64BE, numbers(shape, -MiB * GiB, MiB * GiB), Type::float64);
  check(H5T_STD_U64LE, numbers(shape, 0, 1000).scaled(0x1p54), Type::float64);
  check(integer_type(12, 2), numbers(shape, -2048, 2047), Type::float32);
  check(integer_type(24, 3), numbers(shape, -8 * MiB, 8 * MiB - 1), Type::float64);

  const Tensor fractions = numbers(shape).scaled(0.125);
  for (const hid_t type : {H5T_IEEE_F32LE, H5T_IEEE_F32BE}) check(type, fractions, Type::float32);
  for (const hid_t type : {H5T_IEEE_F64LE, H5T_IEEE_F64BE, H5T_NATIVE_LDOUBLE})
    check(type, fractions, Type::float64);
  check(float_type(5, 10), fractions, Type::float32);
  check(float_type(5, 10, H5T_ORDER_BE), fractions, Type::float32);
  check(float_type(8, 7), fractions, Type::float32);
  check(float_type(7, 16), fractions, Type::float32);
}

TEST_CASE_METHOD(Folder, "Every 16-bit float has its exact value", "[values]") {
  std::vector<std::uint16_t> patterns(65536);
  Tensor expected({65536, 1});
  for (int bits = 0; bits < 65536; ++bits) {
    const int exponent = bits >> 10 & 31;
    const double magnitude =
        std::ldexp((bits & 1023) + (exponent > 0 ? 1024 : 0), std::max(exponent, 1) - 25);
    patterns[bits] = static_cast<std::uint16_t>(bits);
    expected.values[bits] = exponent == 31 ? 7 : bits >= 32768 ? -magnitude : magnitude;
  }
  const Handle type = float_type(5, 10);
  H5Dwrite(create_dataset(create_file("in.h5"), "data", expected.shape, type), type, H5S_ALL, H5S_ALL,
           H5P_DEFAULT, patterns.data());
  CHECK((result({.axes = {1}, .missing = 7}) == expected));
}

TEST_CASE_METHOD(Folder, "Booleans are zeros and ones", "[values]") {
  const Handle enumeration = H5Tenum_create(H5T_NATIVE_INT8);
  const std::array<std::int8_t, 6> flags{0, 1, 1, 0, 0, 1};
  H5Tenum_insert(enumeration, "FALSE", &flags[0]);
  H5Tenum_insert(enumeration, "TRUE", &flags[1]);
  Tensor expected({2, 3});
  expected.values.assign(flags.begin(), flags.end());
  for (const hid_t type : {hid_t{enumeration}, H5T_STD_B8LE}) {
    H5Dwrite(create_dataset(create_file("in.h5"), "data", {2, 3}, type), type, H5S_ALL, H5S_ALL, H5P_DEFAULT,
             flags.data());
    CHECK(reads(expected));
  }
}

TEST_CASE_METHOD(Folder, "Complex compounds are read under their usual names, in any order", "[values]") {
  const Tensor values = numbers({40, 21}, -100, 100, true);
  const auto check = [&](const char* first, hid_t first_type, const char* second, hid_t second_type,
                         Type type) {
    CAPTURE(first, second);
    save("in.h5", values, pair_type(first, first_type, second, second_type));
    CHECK(reads(values));
    CHECK(stored_size("out.h5") == size_of(type));
  };
  check("r", H5T_IEEE_F32LE, "i", H5T_IEEE_F32LE, Type::complex64);
  check("Re", H5T_IEEE_F64BE, "Im", H5T_IEEE_F64BE, Type::complex128);
  check("imag", H5T_IEEE_F32BE, "real", H5T_IEEE_F32BE, Type::complex64);
  check("I", H5T_IEEE_F32LE, "R", H5T_IEEE_F64BE, Type::complex128);
  check("r", H5T_STD_I16LE, "i", H5T_STD_I16LE, Type::complex64);
  check("imag", H5T_STD_I32BE, "real", H5T_STD_I32BE, Type::complex128);
  check("r", H5T_STD_I8LE, "i", H5T_IEEE_F32LE, Type::complex128);
  check("re", float_type(5, 10), "im", float_type(5, 10), Type::complex64);

  create_dataset(create_file("in.h5"), "data", {4, 4},
                 pair_type("x", H5T_NATIVE_FLOAT, "y", H5T_NATIVE_FLOAT));
  CHECK_THAT(refusal({.dataset = "data"}), Says("{x, y}") && Says("real/imag"));
}

TEST_CASE_METHOD(Folder, "A missing cell is refused by its index, or replaced", "[values]") {
  const Tensor values = numbers({20, 30, 40});
  for (const Layout& layout : {Layout{}, chunked({7, 9, 11}, gzip), chunked({20, 30, 1})}) {
    for (const double bad : {double{NAN}, -HUGE_VAL}) {
      save("in.h5", with(values, {17, 23, 31}, bad), H5T_NATIVE_FLOAT, layout);
      CHECK_THAT(refusal(), Says("[17, 23, 31]") && Says("`missing`") && Says("in.h5"));
      CHECK(reads(with(values, {17, 23, 31}, -2.5), {.missing = -2.5}));
    }
  }
  CHECK_THAT(refusal({.missing = NAN}), Says("`missing`"));
  CHECK_THAT(refusal({.missing = 1e300}), Says("`precision` double"));

  const Tensor complex = numbers({5, 6}, -9, 9, true);
  save("in.h5", with(complex, {4, 1}, {1, NAN}), complex_type(H5T_NATIVE_DOUBLE));
  CHECK_THAT(refusal(), Says("[4, 1]"));
  CHECK(reads(with(complex, {4, 1}, 3), {.missing = 3}));
}

TEST_CASE_METHOD(Folder, "The padding of an edge chunk is not data", "[values]") {
  const Tensor values = numbers({10, 10});
  save("in.h5", values, H5T_NATIVE_FLOAT, chunked({7, 7}, [](hid_t creation) {
         const float fill = NAN;
         H5Pset_fill_value(creation, H5T_NATIVE_FLOAT, &fill);
       }));
  CHECK(reads(values));
}

TEST_CASE_METHOD(Folder, "A value past the working precision is refused, even with a missing value",
                 "[values]") {
  const Tensor values = with(numbers({4, 5}), {2, 3}, 1e60);
  save("in.h5", values, H5T_NATIVE_DOUBLE);
  CHECK_THAT(refusal({.precision = Precision::float32, .missing = 0}),
             Says("[2, 3]") && Says("`precision` double"));
  CHECK(reads(values));
}

TEST_CASE_METHOD(Folder, "netCDF's packing is honoured", "[values]") {
  const Tensor stored = with(numbers({20, 30}, 0, 30000), {3, 4}, -1);
  save("in.h5", with(stored, {5, 5}, -2), H5T_STD_I16LE);
  set_attribute("in.h5", "scale_factor", {0.5});
  set_attribute("in.h5", "add_offset", {100}, H5T_NATIVE_FLOAT);
  CHECK(reads(unpacked(with(stored, {5, 5}, -2), 0.5, 100)));

  set_text("in.h5", "_Unsigned", "true");
  for (const double fill : {-1, 65535}) {
    set_attribute("in.h5", "_FillValue", {fill}, H5T_NATIVE_INT);
    CHECK_THAT(refusal(), Says("[3, 4]") && Says("_FillValue") && Says("`missing`"));
    CHECK(reads(with(unpacked(with(stored, {5, 5}, 65534), 0.5, 100), {3, 4}, 7), {.missing = 7}));
  }

  set_attribute("in.h5", "scale_factor", {1, 2});
  CHECK_THAT(refusal(), Says("scale_factor"));
}

TEST_CASE_METHOD(Folder, "A fill value is compared as it would be stored", "[values]") {
  const Tensor values = numbers({6, 7}, 0, 255);
  save("in.h5", with(values, {1, 2}, 1e20));
  set_attribute("in.h5", "_FillValue", {1e20});
  CHECK(reads(with(values, {1, 2}, 0), {.missing = 0}));

  save("in.h5", with(values, {1, 2}, 0), H5T_STD_U8LE);
  set_attribute("in.h5", "_FillValue", {-9999});
  CHECK(reads(with(values, {1, 2}, 0)));

  const Tensor complex = with(numbers({6, 7}, 0, 9, true), {0, 0}, {-9, 1});
  save("in.h5", with(complex, {1, 2}, {-9, -8}), complex_type(H5T_NATIVE_FLOAT));
  set_attribute("in.h5", "_FillValue", {-9, -8}, complex_type(H5T_NATIVE_DOUBLE));
  set_attribute("in.h5", "add_offset", {10});
  CHECK(reads(with(unpacked(complex, 1, 10), {1, 2}, 5), {.missing = 5}));
}

TEST_CASE_METHOD(Folder, "A kernel's bad value is the kernel's fault", "[values]") {
  save("in.h5", numbers({12, 12}));
  save("kernel.h5", with(numbers({3, 3}), {2, 1}, NAN));
  CHECK_THAT(refusal({.missing = 0}, FileConvolution{"kernel.h5"}),
             Says("the kernel /data in kernel.h5") && Says("[2, 1]") && !Says("`missing`"));
}

}  // namespace bigfft::test
