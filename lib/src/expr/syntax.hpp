#pragma once

#include <string>
#include <string_view>
#include <vector>

// A program's text as statements. The language is a small part of Python.
namespace bigfft::detail::expr {

constexpr std::size_t max_program_bytes = 65536;
/// Of brackets, signs and powers.
constexpr int max_nesting = 64;

/// Throws InvalidArgument, with the line and the column of the byte at `offset`, and a caret under it.
[[noreturn]] void refuse_at(std::string_view text, std::size_t offset, const std::string& complaint);

struct Token {
  enum Kind { name, number, imaginary, sign, line_start, end };
  Kind kind = end;
  std::string_view text{};  ///< At the start of a line, its indentation.
  std::size_t offset = 0;
  double value = 0;
};

bool is_name(std::string_view text);
/// Blank lines, comments, and line breaks within brackets leave no token.
std::vector<Token> tokens_of(std::string_view text);

/// One step of an expression, which takes the values of the `operands` steps before it from a stack.
struct Item {
  enum Kind { name, number, imaginary, sign, call, subscript, list };
  Kind kind = name;
  std::string text{};  ///< The name, the sign or the function.
  std::size_t offset = 0;
  int operands = 0;
  double value = 0;
};

struct Statement {
  enum Kind { assignment, loop, conditional_break };
  Kind kind = assignment;
  std::size_t offset = 0;
  std::string target{};            ///< What is assigned, or the loop's counter.
  std::vector<Item> expression{};  ///< The value, the number of rounds or the condition.
  std::vector<Statement> body{};
};

/// Throws as `refuse_at` does.
std::vector<Statement> parse(std::string_view text);

}  // namespace bigfft::detail::expr
