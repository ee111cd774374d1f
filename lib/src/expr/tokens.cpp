#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include <bigfft/errors.hpp>

#include "expr/syntax.hpp"

namespace bigfft::detail::expr {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_in_name(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || is_digit(c);
}
bool continues_character(char c) { return (static_cast<unsigned char>(c) & 0xc0) == 0x80; }

class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text), at_(text.starts_with("\xef\xbb\xbf") ? 3 : 0) {}

  std::vector<Token> scan() && {
    std::size_t line = at_;
    bool starts_line = true;
    while (at_ < text_.size()) {
      const char c = text_[at_];
      if (c == '#') {
        at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
      } else if (c == '\n' || c == '\r') {
        line = ++at_;
        starts_line |= brackets_.empty();
      } else if (c == ' ' || c == '\t') {
        ++at_;
      } else if (!skip("\\\n") && !skip("\\\r\n")) {
        if (starts_line) tokens_.push_back({Token::line_start, text_.substr(line, at_ - line), last_end_});
        starts_line = false;
        tokens_.push_back(is_digit(c) || (c == '.' && is_digit(peek(1))) ? number()
                          : is_in_name(c)                                ? name()
                                                                         : sign());
        last_end_ = at_;
      }
    }
    if (!brackets_.empty())
      refuse_at(text_, brackets_.back(), fmt::format("this '{}' is never closed", text_[brackets_.back()]));
    tokens_.push_back({Token::end, {}, last_end_});
    return std::move(tokens_);
  }

 private:
  char peek(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
  bool skip(std::string_view word) {
    const bool found = text_.substr(at_).starts_with(word);
    if (found) at_ += word.size();
    return found;
  }
  Token from(std::size_t first, Token::Kind kind) const {
    return {kind, text_.substr(first, at_ - first), first};
  }

  Token name() {
    const std::size_t first = at_;
    while (is_in_name(peek())) ++at_;
    return from(first, Token::name);
  }

  Token number() {
    const std::size_t first = at_;
    std::string digits;
    const auto take_digits = [&] {
      for (; is_digit(peek()) || (peek() == '_' && is_digit(peek(1))); ++at_) {
        if (peek() != '_') digits += peek();
      }
    };
    take_digits();
    if (skip(".")) digits += '.';
    take_digits();
    if (skip("e") || skip("E")) {
      digits += skip("-") ? "e-" : skip("+") ? "e+" : "e";
      take_digits();
    }
    const bool imaginary = skip("j") || skip("J");
    Token token = from(first, imaginary ? Token::imaginary : Token::number);
    const auto [end, failure] = std::from_chars(digits.data(), digits.data() + digits.size(), token.value);
    if (end != digits.data() + digits.size() || is_in_name(peek()) || peek() == '.')
      refuse_at(text_, first, "this is not a number; a product needs its *");
    if (failure != std::errc())
      refuse_at(text_, first, "this number is beyond the range of double precision");
    return token;
  }

  Token sign() {
    const std::size_t first = at_;
    constexpr std::array absent{
        std::pair("//", "there is no //; use /"),
        std::pair("%", "there is no %"),
        std::pair("^", "there is no ^; a power is **"),
        std::pair(".", "there are no attributes; write sqrt(a) for np.sqrt(a), and real(a) for a.real"),
        std::pair("'", "there are no strings"),
        std::pair("\"", "there are no strings")};
    for (const auto& [word, complaint] : absent) {
      if (skip(word)) refuse_at(text_, first, complaint);
    }
    for (const char* word : {"**=", "**", "<=", ">=", "==", "!=", "+=", "-=", "*=", "/="}) {
      if (skip(word)) return from(first, Token::sign);
    }
    const char c = text_[at_++];
    if (std::string_view("+-*/<>=&|~()[],:;").find(c) == std::string_view::npos)
      refuse_at(text_, first, "this character has no meaning in a program");
    if (c == '(' || c == '[') brackets_.push_back(first);
    if (c == ')' || c == ']') {
      if (brackets_.empty() || text_[brackets_.back()] != (c == ')' ? '(' : '['))
        refuse_at(text_, first, fmt::format("this '{}' closes nothing", c));
      brackets_.pop_back();
    }
    return from(first, Token::sign);
  }

  std::string_view text_;
  std::size_t at_;
  std::size_t last_end_ = 0;
  std::vector<std::size_t> brackets_;
  std::vector<Token> tokens_;
};

}  // namespace

void refuse_at(std::string_view text, std::size_t offset, const std::string& complaint) {
  constexpr std::size_t context = 48;
  std::size_t line = 1;
  std::size_t start = text.starts_with("\xef\xbb\xbf") ? std::min<std::size_t>(3, offset) : 0;
  for (std::size_t at = 0; at < offset; ++at) {
    if (text[at] != '\n' && (text[at] != '\r' || text.substr(at).starts_with("\r\n"))) continue;
    ++line;
    start = at + 1;
  }
  // One column for each character. All but plain ASCII is shown as "?", so that the message is always text.
  // So is a backtick, which marks a parameter in messages.
  std::string shown;
  std::size_t column = 0;
  for (std::size_t at = start; at < text.size() && text[at] != '\n' && text[at] != '\r'; ++at) {
    if (continues_character(text[at]) && at != offset) continue;
    shown += text[at] == '\t' ? ' ' : text[at] >= ' ' && text[at] <= '~' && text[at] != '`' ? text[at] : '?';
    if (at < offset) ++column;
    if (shown.size() > column + context) break;
  }
  const std::size_t hidden = column > context ? column - context : 0;
  throw InvalidArgument(fmt::format("line {}, column {}: {}\n  {}\n  {}^", line, column + 1, complaint,
                                    shown.substr(hidden), std::string(column - hidden, ' ')));
}

std::vector<Token> tokens_of(std::string_view text) {
  if (text.size() > max_program_bytes)
    refuse_at(text, max_program_bytes,
              fmt::format("the program is longer than the limit of {} bytes", max_program_bytes));
  return Scanner(text).scan();
}

}  // namespace bigfft::detail::expr
