#pragma once

#include <map>

#include <bigfft/types.hpp>

namespace bigfft {

/// A number is complex if it is given so, even with an imaginary part of 0.
struct ProgramNumber {
  std::complex<double> value{};
  bool is_complex = false;

  ProgramNumber(double real = 0) : value(real) {}
  template <class Real>
  ProgramNumber(std::complex<Real> given) : value(given), is_complex(true) {}
};

/// The values of a program's named numbers.
using Numbers = std::map<std::string, ProgramNumber>;

/// The user's own mathematics as text, planned as one job. docs/programs.md describes the language.
struct Program {
  static constexpr const char* operation_name = "run";

  struct Array {
    std::string name{};
    /// The fields' shape, but for length 1 along axes where it repeats. An array that the text only ever
    /// indexes is a stack, and has one more axis in front.
    Shape shape{};
    /// In memory, it must have the program's precision. A store may have single precision in any program.
    Type type = Type::float32;
    bool is_spectrum = false;
  };

  std::string text{};
  /// An execution takes one array for each, in this order.
  std::vector<Array> inputs{};
  /// An execution takes one array for each that is not a number, in this order. Every number that the text
  /// leaves in a name is among the report's results, whether it is listed or not.
  std::vector<std::string> outputs{};
  Numbers numbers{};

  /// As in a `Field`. k[i] and x[i] go along the i-th, and the last one is halved.
  std::vector<int> axes{};
  std::vector<double> spacing{};
  std::vector<Kind> kinds{};  ///< As in a `Problem`, like `modes`.
  Shape modes{};

  Shape shape{};                         ///< Of a field. It is needed only if no input is one.
  std::optional<Precision> precision{};  ///< Default: the widest input's, or single if there is none.
};

}  // namespace bigfft
