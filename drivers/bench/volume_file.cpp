#include "volume_file.hpp"

#include <fcntl.h>
#include <hdf5.h>
#include <unistd.h>

#include <cmath>

namespace bigfft::bench {
namespace {

using namespace test;

constexpr Index chunk_length = 64;

void check(hid_t status) {
  if (status < 0) throw IoError("HDF5 failed on a benchmark's file; is there room in the --scratch folder?");
}

class Handle {
 public:
  explicit Handle(hid_t id) : id_(id) { check(id); }
  ~Handle() { H5Idec_ref(id_); }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

std::vector<hsize_t> as_sizes(const Shape& shape) { return {shape.begin(), shape.end()}; }

Handle space_of(const Shape& shape) { return Handle(H5Screate_simple(3, as_sizes(shape).data(), nullptr)); }

void select(hid_t space, const Box& box) {
  check(H5Sselect_hyperslab(space, H5S_SELECT_SET, as_sizes(box.begin).data(), nullptr,
                            as_sizes(box.shape()).data(), nullptr));
}

Box planes(const Shape& shape, Index first, Index number) {
  return {{first, 0, 0}, {std::min(first + number, shape[0]), shape[1], shape[2]}};
}

}  // namespace

void write_volume(const std::filesystem::path& path, const Separable& volume, Storage storage) {
  const Shape shape = volume.shape();
  const bool gzip = storage == Storage::gzip_uint16;
  const Handle layout(H5Pcreate(H5P_DATASET_CREATE));
  if (gzip) {
    check(H5Pset_chunk(layout, 3, as_sizes(Shape(3, std::min(chunk_length, shape[0]))).data()));
    check(H5Pset_deflate(layout, 4));
  }
  const Handle file(H5Fcreate(path.c_str(), H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT));
  const Handle space = space_of(shape);
  const Handle dataset(H5Dcreate2(file, "data", gzip ? H5T_STD_U16LE : H5T_IEEE_F32LE, space, H5P_DEFAULT,
                                  layout, H5P_DEFAULT));
  std::vector<float> slab(planes(shape, 0, chunk_length).size());
  for (Index first = 0; first < shape[0]; first += chunk_length) {
    const Box box = planes(shape, first, chunk_length);
    volume.fill(slab.data(), Type::float32, box);
    select(space, box);
    check(H5Dwrite(dataset, H5T_NATIVE_FLOAT, space_of(box.shape()), space, H5P_DEFAULT, slab.data()));
  }
  check(H5Fflush(file, H5F_SCOPE_LOCAL));
}

double spectrum_error(const std::filesystem::path& path, const Separable& expected) {
  const Handle complex(H5Tcreate(H5T_COMPOUND, sizeof(std::complex<float>)));
  check(H5Tinsert(complex, "r", 0, H5T_NATIVE_FLOAT));
  check(H5Tinsert(complex, "i", sizeof(float), H5T_NATIVE_FLOAT));
  const Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  const Handle dataset(H5Dopen2(file, "data", H5P_DEFAULT));
  const Handle space(H5Dget_space(dataset));
  double largest = 0;
  for (const Index index : expected.known(0)) {
    Box box = planes(expected.shape(), index, 1);
    // A large mean, as counts have, would dominate both the values and their rounding errors on these lines.
    box.begin[1] = box.begin[2] = 1;
    std::vector<std::complex<float>> plane(box.size());
    select(space, box);
    check(H5Dread(dataset, complex, space_of(box.shape()), space, H5P_DEFAULT, plane.data()));
    const double error = expected.error(plane.data(), Type::complex64, box);
    if (std::isnan(error)) return error;
    largest = std::max(largest, error);
  }
  return largest;
}

void evict_from_page_cache(const std::filesystem::path& path) {
  const int file = open(path.c_str(), O_RDONLY);
  const bool evicted = fdatasync(file) == 0 && posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED) == 0;
  close(file);
  if (!evicted) throw IoError("cannot drop " + path.string() + " from the page cache");
}

}  // namespace bigfft::bench
