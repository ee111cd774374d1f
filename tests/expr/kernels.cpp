#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <utility>

#include "expr/cuda/kernel.hpp"
#include "expr/cuda/kernel_cache.hpp"
#include "expr/cuda/nvrtc.hpp"
#include "support/catch.hpp"

using namespace bigfft;
using namespace bigfft::detail;
using expr::Expr;

TEST_CASE("a kernel's source does not depend on numbers or on the order of axes") {
  const auto source = [](double width, int axis) {
    return expr::Kernel(expr::Formula({exp(expr::index(axis) * width) + expr::number(axis)}), 0, 3).source();
  };
  CHECK(source(0.25, 0) == source(7, 2));
}

TEST_CASE("a cache that is absent, damaged or cannot be written costs only time") {
  namespace fs = std::filesystem;
  const fs::path root = fs::temp_directory_path() / ("bigfft-cache-test-" + std::to_string(getpid()));
  const std::string value("co\0de", 5);
  int made = 0;
  const auto times_made = [&](const fs::path& folder, const std::string& key = "source") {
    CHECK(expr::cached_on_disk(folder, key, [&] { return ++made, value; }) == value);
    return std::exchange(made, 0);
  };
  const fs::path folder = root / "new";
  CHECK(times_made(folder) == 1);
  CHECK(times_made(folder) == 0);
  const fs::path entry = *fs::directory_iterator(folder);
  fs::resize_file(entry, fs::file_size(entry) - 1);
  CHECK(times_made(folder) == 1);
  std::fstream(entry).seekp(-1, std::ios::end) << 'x';
  CHECK(times_made(folder) == 1);
  CHECK(times_made(folder) == 0);
  CHECK(times_made(folder, "another source") == 1);
  CHECK(times_made(entry / "under a file") == 1);
  CHECK(times_made({}) == 1);
  CHECK(std::distance(fs::directory_iterator(folder), fs::directory_iterator()) == 2);
  fs::remove_all(root);
}

#if BIGFFT_HAS_CUDA
TEST_CASE("every kind of kernel compiles without a GPU") {
  const auto compiles = [](const expr::Kernel& kernel, int capability = 90) {
    return !expr::compile_with_nvrtc(kernel.source(), capability).empty();
  };
  for (const Type type : {Type::complex64, Type::complex128}) {
    const Expr z = expr::input(0, type);
    const Expr x = expr::input(1, real_of(type));
    const Expr table = cos(expr::index(0) * expr::number(0));
    const expr::Formula all(
        {stored_as(sqrt(z) * log(z) + exp(z) * table + noise(expr::offset_in({4, 5}), 1), type),
         where(x <= table, minimum(tanh(x), erf(log10(x))), maximum(pow(x, 0.3), -widened(x))),
         expr::stored_as(2, type)},
        {0, 1});
    for (int op = 0; !is_double(type) && op <= static_cast<int>(expr::Op::select); ++op)
      CHECK(std::ranges::count(all.terms(), static_cast<expr::Op>(op), &expr::Formula::Term::op) != 0);
    CHECK(compiles({all, 2, 2}));
  }
  using Kind = expr::Reduction::Kind;
  const Expr x = widened(expr::input(0, Type::float32));
  CHECK(compiles({expr::Reduction{Kind::sum, expr::Formula({x, x * x}, {0})}, 1, 3}));
  CHECK(compiles({expr::Reduction{Kind::highest, expr::Formula({expr::index(1)})}, 0, 3}));
  CHECK(compiles(
      {expr::Reduction{Kind::peak, expr::Formula({x, expr::offset_in({4, 5})}, {0})}, 1, max_job_rank}));
  CHECK(compiles({expr::Reduction{Kind::bins, expr::Formula({expr::index(0), 1, x}, {0})}, 1, 3}));
  // A GPU that is newer than the compiler gets PTX.
  CHECK(compiles({expr::Formula({1}), 0, 1}, 999));
  CHECK_THROWS_WITH(expr::compile_with_nvrtc("no kernel", 90), Says("could not compile"));
}
#endif
