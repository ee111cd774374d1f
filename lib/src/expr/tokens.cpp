#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <span>

#include <bigfft/errors.hpp>

#include "expr/syntax.hpp"

namespace bigfft::detail::expr {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool continues_character(char c) { return (static_cast<unsigned char>(c) & 0xc0) == 0x80; }

// These two come with a formula that was copied from a paper or a web page.
constexpr std::string_view minus_sign = "−";
constexpr std::string_view no_break_space = "\u00a0";

/// The bytes of its first character if a name may have that, or else 0.
std::size_t name_character_size(std::string_view text) {
  // The first and last of each run. UTF-8 sorts as its characters do.
  constexpr std::array<std::string_view, 13> runs{"az", "AZ", "09", "__", "µµ", "ÀÖ", "Øö",
                                                  "øſ", "ΑΡ", "Σϵ", "Ѐџ", "ℏℏ", "ℓℓ"};
  for (const std::string_view run : runs) {
    const std::size_t size = run.size() / 2;
    const std::string_view first = text.substr(0, size);
    if (first.size() == size && first >= run.substr(0, size) && first <= run.substr(size) &&
        std::ranges::all_of(first.substr(1), continues_character))
      return size;
  }
  return 0;
}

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
      } else if (!skip(no_break_space) && !skip("\\\n") && !skip("\\\r\n")) {
        if (starts_line) tokens_.push_back({Token::line_start, text_.substr(line, at_ - line), last_end_});
        starts_line = false;
        tokens_.push_back(is_digit(c) || (c == '.' && is_digit(peek(1))) ? number()
                          : is_in_name()                                 ? name()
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
  bool is_in_name() const { return name_character_size(text_.substr(at_)) > 0; }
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
    while (is_in_name()) at_ += name_character_size(text_.substr(at_));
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
      digits += skip("-") || skip(minus_sign) ? "e-" : skip("+") ? "e+" : "e";
      take_digits();
    }
    const bool imaginary = skip("j") || skip("J");
    Token token = from(first, imaginary ? Token::imaginary : Token::number);
    const auto [end, failure] = std::from_chars(digits.data(), digits.data() + digits.size(), token.value);
    if (end != digits.data() + digits.size() || is_in_name() || peek() == '.')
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
        std::pair("'", "there are no strings; a comment starts with #"),
        std::pair("\"", "there are no strings; a comment starts with #"),
        std::pair("×", "a product is *"),
        std::pair("·", "a product is *"),
        std::pair("²", "a square is **2"),
        std::pair("–", "this is a dash; a minus is -"),
        std::pair("\\n", "\\n does not end a line here; press Enter inside the quotes"),
        std::pair("\xff\xfe", "this text is UTF-16; save it as UTF-8"),
        std::pair("\xfe\xff", "this text is UTF-16; save it as UTF-8")};
    for (const auto& [word, complaint] : absent) {
      if (skip(word)) refuse_at(text_, first, complaint);
    }
    if (skip(minus_sign)) return {Token::sign, skip("=") ? "-=" : "-", first};
    for (const char* word : {"**=", "**", "<=", ">=", "==", "!=", "+=", "-=", "*=", "/=", "&=", "|="}) {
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
  // One column for each character. All but plain ASCII and letters is shown as "?", so that the message is
  // always text. So is a backtick, which marks a parameter in messages.
  std::vector<std::string_view> shown;
  std::size_t column = 0;
  for (std::size_t at = start; at < text.size() && text[at] != '\n' && text[at] != '\r'; ++at) {
    if (continues_character(text[at]) && at != offset) continue;
    const bool is_plain = text[at] >= ' ' && text[at] <= '~' && text[at] != '`';
    const std::size_t size = is_plain ? 1 : name_character_size(text.substr(at));
    shown.push_back(size > 0 ? text.substr(at, size) : text[at] == '\t' ? " " : "?");
    if (at < offset) ++column;
    if (shown.size() > column + context) break;
  }
  const std::size_t hidden = column > context ? column - context : 0;
  throw InvalidArgument(fmt::format("line {}, column {}: {}\n  {}\n  {}^", line, column + 1, complaint,
                                    fmt::join(std::span(shown).subspan(hidden), ""),
                                    std::string(column - hidden, ' ')));
}

bool is_name(std::string_view text) {
  if (text.empty() || is_digit(text[0])) return false;
  while (const std::size_t size = name_character_size(text)) text.remove_prefix(size);
  return text.empty();
}

std::vector<Token> tokens_of(std::string_view text) {
  if (text.size() > max_program_bytes)
    refuse_at(text, max_program_bytes,
              fmt::format("the program is longer than the limit of {} bytes", max_program_bytes));
  return Scanner(text).scan();
}

}  // namespace bigfft::detail::expr
