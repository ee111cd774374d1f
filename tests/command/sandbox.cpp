#include "sandbox.hpp"

#include <fmt/format.h>
#include <hdf5.h>
#include <sys/wait.h>

#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

namespace bigfft::test {
namespace {

namespace fs = std::filesystem;

class Handle {
 public:
  Handle(hid_t id) : id_(id) {
    if (id < 0) throw std::runtime_error("an HDF5 call failed");
  }
  ~Handle() { H5Idec_ref(id_); }
  Handle(const Handle&) = delete;
  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

hid_t hdf5_type(Type type) {
  const hid_t part = is_double(type) ? H5T_NATIVE_DOUBLE : H5T_NATIVE_FLOAT;
  if (!is_complex(type)) return H5Tcopy(part);
  const hid_t pair = H5Tcreate(H5T_COMPOUND, size_of(type));
  H5Tinsert(pair, "r", 0, part);
  H5Tinsert(pair, "i", size_of(type) / 2, part);
  return pair;
}

Type type_of_dataset(hid_t dataset) {
  const Handle stored = H5Dget_type(dataset);
  for (const Type type : {Type::float32, Type::float64, Type::complex64, Type::complex128}) {
    if (H5Tequal(stored, Handle(hdf5_type(type))) > 0) return type;
  }
  throw std::runtime_error("the dataset has none of the four types");
}

}  // namespace

double distance(const Dataset& found, const Dataset& wanted) {
  if (found.shape != wanted.shape) return HUGE_VAL;
  double difference = 0;
  double norm = 0;
  for (std::size_t i = 0; i < wanted.values.size(); ++i) {
    difference += std::norm(found.values[i] - wanted.values[i]);
    norm += std::norm(wanted.values[i]);
  }
  return std::sqrt(difference / norm);
}

Json::Json(const std::string& text) {
  const nlohmann::json flat = nlohmann::json::parse(text).flatten();
  for (const auto& leaf : flat.items()) {
    leaves_[leaf.key()] = leaf.value().is_string() ? leaf.value().get<std::string>() : leaf.value().dump();
  }
}

Sandbox::Sandbox() {
  std::string name = fs::temp_directory_path() / "bigfft-command-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  root_ = name;
  fs::create_directory(path(""));
}

Sandbox::~Sandbox() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

Finished Sandbox::run(const std::string& command) const {
  // Hundreds of runs would each start a GPU. The library's tests cover that engine.
  const std::string script =
      fmt::format("cd '{}' && export PATH='{}':\"$PATH\" {} && {{ {}\n}} >../out 2>../err </dev/null",
                  path("").string(), PROGRAM_FOLDER, HAS_CPU_ENGINE ? "CUDA_VISIBLE_DEVICES=" : "", command);
  const int status = std::system(script.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read("../out"), read("../err")};
}

Finished Sandbox::must(const std::string& command) const {
  Finished finished = run(command);
  if (finished.status == 0) return finished;
  throw std::runtime_error(fmt::format("'{}' exited with {}: {}", command, finished.status, finished.err));
}

std::set<std::string> Sandbox::files() const {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(path(""))) names.insert(entry.path().filename());
  return names;
}

std::string Sandbox::read(const std::string& name) const {
  std::ostringstream contents;
  contents << std::ifstream(path(name)).rdbuf();
  return contents.str();
}

void Sandbox::write(const std::string& name, const std::string& contents) const {
  std::ofstream(path(name)) << contents;
}

Dataset Sandbox::load(const std::string& name, const std::string& dataset) const {
  const Handle file = H5Fopen(path(name).c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
  const Handle data = H5Dopen2(file, dataset.c_str(), H5P_DEFAULT);
  const Handle space = H5Dget_space(data);
  std::vector<hsize_t> shape(H5Sget_simple_extent_ndims(space));
  H5Sget_simple_extent_dims(space, shape.data(), nullptr);
  Dataset result{{shape.begin(), shape.end()}, type_of_dataset(data)};
  const bool complex = is_complex(result.type);
  std::vector<double> parts(H5Sget_simple_extent_npoints(space) * (complex ? 2 : 1));
  const Handle wide = hdf5_type(complex ? Type::complex128 : Type::float64);
  if (H5Dread(data, wide, H5S_ALL, H5S_ALL, H5P_DEFAULT, parts.data()) < 0) {
    throw std::runtime_error("cannot read " + name);
  }
  for (std::size_t i = 0; i < parts.size(); i += complex ? 2 : 1) {
    result.values.emplace_back(parts[i], complex ? parts[i + 1] : 0);
  }
  return result;
}

void Sandbox::save(const std::string& name, const Dataset& dataset) const {
  const std::vector<hsize_t> shape(dataset.shape.begin(), dataset.shape.end());
  std::vector<double> parts;
  for (const std::complex<double>& value : dataset.values) {
    parts.push_back(value.real());
    if (is_complex(dataset.type)) parts.push_back(value.imag());
  }
  const Handle file = H5Fcreate(path(name).c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  const Handle space = H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr);
  const Handle data =
      H5Dcreate2(file, "data", Handle(hdf5_type(dataset.type)), space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  const Handle wide = hdf5_type(is_complex(dataset.type) ? Type::complex128 : Type::float64);
  if (H5Dwrite(data, wide, H5S_ALL, H5S_ALL, H5P_DEFAULT, parts.data()) < 0) {
    throw std::runtime_error("cannot write " + name);
  }
}

bool Sandbox::same(const std::string& a, const std::string& b) const {
  const Dataset first = load(a);
  const Dataset second = load(b);
  const std::size_t bytes = first.values.size() * sizeof(first.values[0]);
  return first.shape == second.shape && first.type == second.type &&
         std::memcmp(first.values.data(), second.values.data(), bytes) == 0;
}

std::string with_faults(const std::string& variables) {
  return fmt::format("env ASAN_OPTIONS=\"$ASAN_OPTIONS:verify_asan_link_order=0\" LD_PRELOAD='{}' {} ",
                     FAULT_LIBRARY, variables);
}

std::string with_fault(const std::string& fault, Index at) {
  return with_faults(fmt::format("FAULT={} FAULT_AT={}", fault, at));
}

}  // namespace bigfft::test
