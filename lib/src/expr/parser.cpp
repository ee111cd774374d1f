#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "expr/syntax.hpp"

namespace bigfft::detail::expr {
namespace {

using Words = std::initializer_list<std::string_view>;

bool is_among(std::string_view word, Words words) { return std::ranges::count(words, word) != 0; }

bool is_keyword(std::string_view word) {
  return is_among(word, {"and",    "as",   "assert", "async",  "await",  "break",   "class",    "continue",
                         "def",    "del",  "elif",   "else",   "except", "finally", "for",      "from",
                         "global", "if",   "import", "in",     "is",     "lambda",  "nonlocal", "not",
                         "or",     "pass", "raise",  "return", "try",    "while",   "with",     "yield"});
}

/// How tightly a sign between two values binds, as in Python; 0 for any other token.
int strength_of(const Token& token) {
  if (token.kind != Token::sign) return 0;
  if (is_among(token.text, {"<", "<=", ">", ">=", "==", "!="})) return 1;
  if (is_among(token.text, {"|", "&"})) return token.text == "|" ? 2 : 3;
  return is_among(token.text, {"+", "-"}) ? 4 : is_among(token.text, {"*", "/"}) ? 5 : 0;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), tokens_(tokens_of(text)) {}

  std::vector<Statement> program() && {
    std::vector<Statement> statements;
    // A program in an indented string starts where its first line does.
    const std::string_view margin = next().text;
    while (next().kind != Token::end) {
      start_line(margin);
      if (is("for")) {
        statements.push_back(loop(margin));
      } else {
        if (is("if") || is("break")) refuse("'if condition: break' can only stand in a for loop");
        assignments(statements);
      }
    }
    return statements;
  }

 private:
  const Token& next() const { return tokens_[at_]; }
  bool is(std::string_view word) const { return !ends_line() && next().text == word; }
  bool ends_line() const { return next().kind == Token::line_start || next().kind == Token::end; }
  bool accept(std::string_view word) {
    const bool found = is(word);
    if (found) ++at_;
    return found;
  }

  [[noreturn]] void refuse(const std::string& complaint) const { refuse_at(text_, next().offset, complaint); }
  [[noreturn]] void refuse_token(const std::string& wanted) const {
    if (ends_line()) refuse(fmt::format("the line ends where {} should follow", wanted));
    if (is("and") || is("or") || is("not"))
      refuse(fmt::format("there is no '{}'; use &, | and ~, with brackets", next().text));
    if (is("lambda")) refuse("'lambda' is a word of Python's, so it cannot be a name; write lam or λ");
    if (is("import") || is("from"))
      refuse(fmt::format("there is no '{}' in a program; its functions and pi need none", next().text));
    if (is_keyword(next().text) && !is_among(next().text, {"for", "in", "if", "break"}))
      refuse(fmt::format("there is no '{}' in a program", next().text));
    refuse(fmt::format("expected {}, not '{:.40}'", wanted, next().text));
  }
  void expect(std::string_view word) {
    if (!accept(word)) refuse_token(fmt::format("'{}'", word));
  }
  std::string name() {
    if (next().kind != Token::name || is_keyword(next().text)) refuse_token("a name");
    return std::string(tokens_[at_++].text);
  }

  void start_line(std::string_view margin) {
    const std::string_view own = tokens_[at_++].text;
    if (own == margin) return;
    const bool mixes = !own.empty() && !margin.empty() && own[0] != margin[0];
    refuse(
        fmt::format("this line's indentation matches no block{}", mixes ? "; tabs and spaces differ" : ""));
  }
  bool is_indented_beyond(std::string_view margin) const {
    return next().kind == Token::line_start && next().text.size() > margin.size() &&
           next().text.starts_with(margin);
  }
  void end_line() const {
    if (!ends_line()) refuse_token("the end of the statement");
  }

  void assignments(std::vector<Statement>& statements) {
    do {
      if (is("for") || is("if")) refuse(fmt::format("'{}' must start a line", next().text));
      if (is("break")) refuse("'break' needs a condition: 'if condition: break'");
      Statement& statement = statements.emplace_back(Statement{Statement::assignment, next().offset, name()});
      const Token sign = next();
      if (statement.target == "print" && is("("))
        refuse("there is no print; every number that is left in a name is a result");
      const bool updates = std::ranges::any_of(Words{"+=", "-=", "*=", "/=", "**=", "&=", "|="},
                                               [&](std::string_view word) { return accept(word); });
      if (!updates && !accept("=")) refuse_token("'=', as in 'name = expression'");
      if (updates) items_.push_back({Item::name, statement.target, statement.offset});
      statement.expression = expression();
      if (updates)
        statement.expression.push_back(
            {Item::sign, std::string(sign.text, 0, sign.text.size() - 1), sign.offset, 2});
    } while (accept(";") && !ends_line());
    end_line();
  }

  Statement loop(std::string_view margin) {
    Statement statement{Statement::loop, tokens_[at_++].offset, name()};
    for (const char* word : {"in", "range", "("}) expect(word);
    statement.expression = expression();
    if (is(",")) refuse("range takes only the number of rounds");
    for (const char* word : {")", ":"}) expect(word);
    if (!ends_line()) {
      assignments(statement.body);
      return statement;
    }
    if (!is_indented_beyond(margin)) refuse("an indented block should follow this line");
    const std::string_view block = next().text;
    while (is_indented_beyond(margin)) {
      start_line(block);
      if (is("for")) refuse("loops cannot be nested");
      is("if") ? statement.body.push_back(conditional_break(block)) : assignments(statement.body);
    }
    return statement;
  }

  Statement conditional_break(std::string_view margin) {
    Statement statement{Statement::conditional_break, tokens_[at_++].offset, {}, expression()};
    expect(":");
    if (is_indented_beyond(margin)) ++at_;
    if (!accept("break")) refuse("only 'break' can follow an 'if'; to choose between values, use where()");
    accept(";");
    end_line();
    return statement;
  }

  std::vector<Item> expression() {
    operations(1);
    return std::exchange(items_, {});
  }

  void add_sign(const Token& sign, int operands) {
    items_.push_back({Item::sign, std::string(sign.text), sign.offset, operands});
  }

  /// Those that bind at least this tightly.
  void operations(int least) {
    factor();
    for (int strength = 0; (strength = strength_of(next())) >= least;) {
      const Token& sign = tokens_[at_++];
      operations(strength + 1);
      add_sign(sign, 2);
      if (strength == 1 && strength_of(next()) == 1)
        refuse(
            "comparisons cannot be chained, and & and | bind tighter than they do; write (a < b) & (b < c)");
    }
  }

  void factor() {
    if (++nesting_ > max_nesting + 1)
      refuse(fmt::format("this is nested more deeply than the limit of {}", max_nesting));
    if (const Token& first = next(); accept("-") || accept("+") || accept("~")) {
      factor();
      add_sign(first, 1);
    } else {
      primary();
      if (const Token& power = next(); accept("**")) {
        factor();
        add_sign(power, 2);
      }
    }
    --nesting_;
  }

  /// Values between commas, up to the closing bracket. Returns how many.
  int values_until(std::string_view bracket) {
    int count = 0;
    while (!accept(bracket)) {
      operations(1);
      ++count;
      if (is("=")) refuse("functions take no named arguments");
      if (!is(bracket) && !accept(",")) refuse_token(fmt::format("',' or '{}'", bracket));
    }
    return count;
  }

  void primary() {
    const Token& first = next();
    if (first.kind == Token::number || first.kind == Token::imaginary) {
      items_.push_back(
          {first.kind == Token::number ? Item::number : Item::imaginary, {}, first.offset, 0, first.value});
      ++at_;
    } else if (accept("(")) {
      operations(1);
      if (is(",")) refuse("there are no tuples; a list has square brackets, as in [a, b]");
      expect(")");
    } else if (accept("[")) {
      const int count = values_until("]");
      items_.push_back({Item::list, {}, first.offset, count});
    } else {
      if (first.kind != Token::name || is_keyword(first.text)) refuse_token("a value");
      Item item{Item::name, name(), first.offset};
      if (accept("(")) {
        item.kind = Item::call;
        item.operands = values_until(")");
      }
      items_.push_back(std::move(item));
    }
    for (std::size_t offset = next().offset; accept("["); offset = next().offset) {
      operations(1);
      if (!accept("]")) refuse("an index is one whole number; there are no slices");
      items_.push_back({Item::subscript, {}, offset, 2});
    }
  }

  std::string_view text_;
  std::vector<Token> tokens_;
  std::size_t at_ = 0;
  int nesting_ = 0;
  std::vector<Item> items_;  ///< Of the expression so far.
};

}  // namespace

std::vector<Statement> parse(std::string_view text) { return Parser(text).program(); }

}  // namespace bigfft::detail::expr
