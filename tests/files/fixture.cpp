#include "files/fixture.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "support/random.hpp"
#include "support/reference.hpp"

namespace bigfft::test {
namespace {

namespace fs = std::filesystem;

void check(herr_t status) {
  if (status < 0) throw std::runtime_error("a test's own HDF5 call failed");
}

std::vector<hsize_t> sizes_of(const Shape& shape) { return {shape.begin(), shape.end()}; }

/// How a Tensor's values look to HDF5, with the member names of the compound `stored`.
Handle tensor_type(hid_t stored) {
  Handle type = H5Tcreate(H5T_COMPOUND, sizeof(Complex));
  for (const unsigned member : {0U, 1U}) {
    char* name = H5Tget_member_name(stored, member);
    check(H5Tinsert(type, name, name[0] == 'r' || name[0] == 'R' ? 0 : sizeof(double), H5T_NATIVE_DOUBLE));
    H5free_memory(name);
  }
  return type;
}

Handle replace_attribute(hid_t file, const char* name, hid_t type, hid_t space) {
  if (H5Aexists_by_name(file, "data", name, H5P_DEFAULT) > 0)
    check(H5Adelete_by_name(file, "data", name, H5P_DEFAULT));
  return H5Acreate_by_name(file, "data", name, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
}

}  // namespace

Handle::Handle(hid_t id) : id_(id) { check(id < 0 ? -1 : 0); }

Handle::~Handle() {
  if (id_ >= 0) H5Idec_ref(id_);
}

Layout chunked(const Shape& chunk, const Layout& filters) {
  return [=](hid_t creation) {
    check(H5Pset_chunk(creation, static_cast<int>(chunk.size()), sizes_of(chunk).data()));
    if (filters) filters(creation);
  };
}

void gzip(hid_t creation) { check(H5Pset_deflate(creation, 1)); }

Handle create_file(const std::string& path, hsize_t user_block) {
  const Handle creation = H5Pcreate(H5P_FILE_CREATE);
  check(H5Pset_userblock(creation, user_block));
  return H5Fcreate(path.c_str(), H5F_ACC_TRUNC, creation, H5P_DEFAULT);
}

Handle edit_file(const std::string& path) { return H5Fopen(path.c_str(), H5F_ACC_RDWR, H5P_DEFAULT); }

Handle space_of(const Shape& shape) {
  return H5Screate_simple(static_cast<int>(shape.size()), sizes_of(shape).data(), nullptr);
}

Handle pair_type(const char* first, hid_t first_type, const char* second, hid_t second_type) {
  Handle type = H5Tcreate(H5T_COMPOUND, H5Tget_size(first_type) + H5Tget_size(second_type));
  check(H5Tinsert(type, first, 0, first_type));
  check(H5Tinsert(type, second, H5Tget_size(first_type), second_type));
  return type;
}

Handle complex_type(hid_t part) { return pair_type("r", part, "i", part); }

Handle create_dataset(hid_t file, const std::string& name, const Shape& shape, hid_t type,
                      const Layout& layout) {
  const Handle link = H5Pcreate(H5P_LINK_CREATE);
  check(H5Pset_create_intermediate_group(link, 1));
  const Handle creation = H5Pcreate(H5P_DATASET_CREATE);
  if (layout) layout(creation);
  const Handle space = space_of(shape);
  if (H5Pget_layout(creation) == H5D_CHUNKED && shape.back() < 10) {
    // Lets a chunk be larger than a small dataset.
    const std::vector<hsize_t> unlimited(shape.size(), H5S_UNLIMITED);
    check(H5Sset_extent_simple(space, static_cast<int>(shape.size()), sizes_of(shape).data(),
                               unlimited.data()));
  }
  return H5Dcreate2(file, name.c_str(), type, space, link, creation, H5P_DEFAULT);
}

void add_dataset(hid_t file, const std::string& name, const Tensor& values, hid_t type,
                 const Layout& layout) {
  const Handle dataset = create_dataset(file, name, values.shape, type, layout);
  if (H5Tget_class(type) == H5T_COMPOUND) {
    return check(H5Dwrite(dataset, tensor_type(type), H5S_ALL, H5S_ALL, H5P_DEFAULT, values.values.data()));
  }
  std::vector<double> reals(values.values.size());
  for (std::size_t i = 0; i < reals.size(); ++i) reals[i] = values.values[i].real();
  check(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, reals.data()));
}

void save(const std::string& path, const Tensor& values, hid_t type, const Layout& layout) {
  add_dataset(create_file(path), "data", values, type, layout);
}

Tensor load_file(const fs::path& path, const std::string& name) {
  const Handle file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
  const Handle dataset = H5Dopen2(file, name.c_str(), H5P_DEFAULT);
  std::vector<hsize_t> lengths(H5S_MAX_RANK);
  lengths.resize(H5Sget_simple_extent_dims(Handle(H5Dget_space(dataset)), lengths.data(), nullptr));
  Tensor values(Shape(lengths.begin(), lengths.end()));
  if (H5Tget_class(Handle(H5Dget_type(dataset))) == H5T_COMPOUND) {
    check(H5Dread(dataset, complex_type(H5T_NATIVE_DOUBLE), H5S_ALL, H5S_ALL, H5P_DEFAULT,
                  values.values.data()));
    return values;
  }
  std::vector<double> reals(values.values.size());
  check(H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, reals.data()));
  values.values.assign(reals.begin(), reals.end());
  return values;
}

Index stored_size(const fs::path& path) {
  const Handle dataset = H5Dopen2(edit_file(path), "data", H5P_DEFAULT);
  return static_cast<Index>(H5Tget_size(Handle(H5Dget_type(dataset))));
}

void set_attribute(const std::string& path, const char* name, const std::vector<double>& values, hid_t type) {
  const bool complex = H5Tget_class(type) == H5T_COMPOUND;
  const Handle attribute =
      replace_attribute(edit_file(path), name, type, space_of({complex ? 1 : std::ssize(values)}));
  check(H5Awrite(attribute, complex ? type : H5T_NATIVE_DOUBLE, values.data()));
}

void set_text(const std::string& path, const char* name, const char* text) {
  const Handle type = H5Tcopy(H5T_C_S1);
  check(H5Tset_size(type, H5T_VARIABLE));
  check(H5Awrite(replace_attribute(edit_file(path), name, type, space_of({})), type, &text));
}

Tensor numbers(const Shape& shape, Index low, Index high, bool complex) {
  Random random(count(shape));
  Tensor values(shape);
  for (Complex& value : values.values) {
    value.real(static_cast<double>(random.between(low, high)));
    if (complex) value.imag(static_cast<double>(random.between(low, high)));
  }
  return values;
}

Tensor reshaped(Tensor values, const Shape& shape) {
  values.shape = shape;
  values.strides = dense_strides(shape);
  return values;
}

std::string contents(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

Folder::Folder() {
  std::string pattern = fs::temp_directory_path() / "bigfft-test-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
  folder_ = pattern;
  fs::current_path(folder_);
}

Folder::~Folder() {
  std::error_code ignored;
  fs::current_path(home_, ignored);
  fs::remove_all(folder_, ignored);
}

FileResult Folder::attempt(FileJob job, const FileOperation& operation, const Options& options) {
  if (job.input.empty() && !job.assumed_type) job.input = "in.h5";
  if (job.output.empty()) job.output = operation.operation.as<Shells>() != nullptr ? "out.csv" : "out.h5";
  fs::remove("out.h5");
  fs::remove("out.csv");
  messages.clear();
  job.on_message = [this](const std::string& line) { messages += line + '\n'; };
  return run(job, operation, options);
}

Tensor Folder::result(const FileJob& job, const FileOperation& operation, const Options& options) {
  return load_file(attempt(job, operation, options).output,
                   job.output_dataset.empty() ? "/data" : job.output_dataset);
}

std::string Folder::refusal(const FileJob& job, const FileOperation& operation) {
  try {
    attempt(job, operation);
  } catch (const InvalidArgument& error) {
    return fs::exists("out.h5") || fs::exists("out.csv") ? "" : error.what();
  }
  return "";
}

bool Folder::reads(const Tensor& expected, FileJob job, const Options& options) {
  job.axes = {-1};
  const Type type = attempt(job, FileTransform{.full = true}, options).input_type;
  const Tensor spectrum =
      direct_transform({.shape = expected.shape, .type = Type::complex128, .axes = {-1}}, expected);
  const Tensor actual = load_file("out.h5");
  return actual.shape == expected.shape &&
         relative_error(actual, spectrum) <= tolerance(type, expected.shape.back());
}

}  // namespace bigfft::test
