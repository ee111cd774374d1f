#pragma once

#include <valarray>

#include "operations/program/compile.hpp"
#include "support/catch.hpp"

// clang-format off
#define PROGRAM_TEST_AS(body, name)                                                              \
  static void body(Backend);                                                                     \
  TEST_CASE("CPU: " name, "[cpu]") { if (has_engine(Backend::cpu)) body(Backend::cpu); }         \
  TEST_CASE("GPU: " name, "[gpu]") { if (has_engine(Backend::cuda)) body(Backend::cuda); }       \
  static void body(Backend backend)
// clang-format on
/// A test case for each engine, with `backend` in scope.
#define PROGRAM_TEST(name) PROGRAM_TEST_AS(INTERNAL_CATCH_UNIQUE_NAME(program_test_), name)

// Runs programs, and gives their answers by direct sums.
namespace bigfft::test {

using Complex = std::complex<double>;
using Values = std::valarray<Complex>;
using NamedValues = std::map<std::string, Values>;

/// If not, it prints the line by which CTest marks a test as skipped.
bool has_engine(Backend backend);

enum class Room { ample, small_tiles, on_disk };

struct Outcome {
  NamedValues values;  ///< A stack's layers follow each other.
  Report report;
};

/// `inputs` has the values of the request's, in C order. Executes one plan for each set of numbers, and gives
/// the last outcome.
Outcome run_program(const detail::ProgramRequest& request, const NamedValues& inputs, Backend backend,
                    Room room, const std::vector<Numbers>& numbers = {{}});

Values random_values(Index count, unsigned seed, bool complex = false);
/// function(index along `axis`) at each element.
Values along(const Shape& shape, int axis, const std::function<double(Index)>& function);
Values wavenumbers(const Shape& shape, int axis, double spacing = 1);
/// The full transform along all axes, scaled as NumPy's.
Values direct_fft(Values values, const Shape& shape, Direction direction = Direction::forward);
Values each(Values values, const std::function<Complex(Complex)>& function);
/// The largest difference over the largest magnitude.
double distance(const Values& got, const Values& want);

}  // namespace bigfft::test
