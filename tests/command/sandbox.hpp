#pragma once

#include <filesystem>
#include <map>
#include <set>

#include <bigfft/types.hpp>

namespace bigfft::test {

struct Finished {
  int status = 0;
  std::string out{};
  std::string err{};
};

struct Dataset {
  Shape shape{};
  Type type{};
  std::vector<std::complex<double>> values{};
};

/// The relative L2 distance.
double distance(const Dataset& found, const Dataset& wanted);

/// A JSON document by pointers to its leaves, such as "/passes/0/tiles".
class Json {
 public:
  /// Throws unless the text is JSON.
  explicit Json(const std::string& text);
  bool has(const std::string& pointer) const { return leaves_.contains(pointer); }
  const std::string& text(const std::string& pointer) const { return leaves_.at(pointer); }
  double operator[](const std::string& pointer) const { return std::stod(text(pointer)); }

 private:
  std::map<std::string, std::string> leaves_;
};

/// A temporary folder in which to run shell commands, with the built `bigfft` on their path.
class Sandbox {
 public:
  Sandbox();
  ~Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;

  Finished run(const std::string& command) const;
  /// Throws, with the command's messages, unless it succeeds.
  Finished must(const std::string& command) const;

  std::filesystem::path path(const std::string& name) const { return root_ / "work" / name; }
  std::set<std::string> files() const;
  std::string read(const std::string& name) const;
  void write(const std::string& name, const std::string& contents) const;
  Dataset load(const std::string& name, const std::string& dataset = "data") const;
  void save(const std::string& name, const Dataset& dataset) const;
  /// Whether the datasets of two files hold the same bits.
  bool same(const std::string& a, const std::string& b) const;

 private:
  std::filesystem::path root_;
};

/// A prefix for a command, which then runs under faults.c with these variables.
std::string with_faults(const std::string& variables);
std::string with_fault(const std::string& fault, Index at);

}  // namespace bigfft::test
