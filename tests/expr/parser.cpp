#include <fmt/format.h>

#include "expr/syntax.hpp"
#include "support/catch.hpp"

using namespace bigfft::detail;

namespace {

/// Each expression in the order in which it is worked out.
std::string postfix(const std::vector<expr::Statement>& statements) {
  std::string text;
  for (const expr::Statement& statement : statements) {
    text += statement.target + ":";
    for (const expr::Item& item : statement.expression) {
      text += item.operands > 0 ? fmt::format(" {}@{}", item.text, item.operands)
              : item.text.empty()
                  ? fmt::format(" {}{}", item.value, item.kind == expr::Item::imaginary ? "j" : "")
                  : " " + item.text;
    }
    text += statement.body.empty() ? ";" : " {" + postfix(statement.body) + "}";
  }
  return text;
}

}  // namespace

TEST_CASE("signs bind as in Python", "[mistakes]") {
  CHECK(postfix(expr::parse("a = -b ** -2 * c - d - e")) == "a: b 2 -@1 **@2 -@1 c *@2 d -@2 e -@2;");
  CHECK(postfix(expr::parse("a = b ** c ** d < ~e | f & g + 1")) ==
        "a: b c d **@2 **@2 e ~@1 f g 1 +@2 &@2 |@2 <@2;");
  CHECK(postfix(expr::parse("a /= f(.5e1j, [1_0, 2.,],)[0]")) == "a: a 5j 10 2 @2 f@2 0 @2 /@2;");
}

TEST_CASE("a program reads the same however it was saved or laid out", "[mistakes]") {
  const std::string want = "a: 1 2 +@2;i: n {b: a;: b;}c: b;";
  for (const char* text :
       {"a = 1 + 2\nfor i in range(n):\n    b = a\n    if b: break\nc = b",
        "\xef\xbb\xbf"
        "a = 1 + \\\r\n 2\r\nfor i in range(n):\r\n\tb = a;\r\n\tif b:\r\n\t\tbreak\r\nc = b\r\n",
        "\n  a = (1 # \xc2\xb5m\n+ 2)\n\n  for i in range(n):  # rounds\n# note\n   b = a\n   if b: break\n  "
        "c = b\n  "}) {
    CHECK(postfix(expr::parse(text)) == want);
  }
}

TEST_CASE("a formula may be typed as a paper prints it", "[mistakes]") {
  CHECK(postfix(expr::parse("ψ_0 −=\u00a0−ħ * Δt2 − 1e−3 * µ * ℓ")) ==
        "ψ_0: ψ_0 ħ -@1 Δt2 *@2 0.001 µ *@2 ℓ *@2 -@2 -@2;");
  CHECK(postfix(expr::parse("m &= a; m |= b")) == "m: m a &@2;m: m b |@2;");
  CHECK_THROWS_WITH(expr::parse("α = β×γ"), "line 1, column 6: a product is *\n  α = β?γ\n       ^");
}

TEST_CASE("a mistake in the syntax has its line, its column and a caret", "[mistakes]") {
  CHECK_THROWS_WITH(expr::parse("a = 1\r\nw = (u + 1\n"),
                    "line 2, column 5: this '(' is never closed\n  w = (u + 1\n      ^");
  for (const auto& [text, said] : std::initializer_list<std::pair<std::string, const char*>>{
           {"import os", "column 1: there is no 'import'"},
           {"a = np.sqrt(b)", "column 7: there are no attributes"},
           {"a = 2b", "column 5: this is not a number"},
           {"a = 1e999", "beyond the range"},
           {"a = b +\nc = 1", "line 1, column 8: the line ends"},
           {"a = b < 1 & c > 2", "cannot be chained"},
           {"a = b and c", "use &"},
           {"a = b[1:2]", "no slices"},
           {"a = √b", "column 5: this character has no meaning in a program\n  a = ?b\n"},
           {"a = b\xce", "column 6: this character has no meaning in a program\n  a = b?\n"},
           {"a = \xce\xff", "column 5: this character has no meaning in a program\n  a = ??\n"},
           {"a = 2π", "a product needs its *"},
           {"\xff\xfe", "save it as UTF-8"},
           {"a = 1\\nb = 2", "press Enter"},
           {"a = 2 / lambda", "cannot be a name"},
           {"print(a)", "there is no print"},
           {"a = stack((b, c))", "square brackets"},
           {"for _ in range(2):\n\ta = 1\n    b = 2", "tabs and spaces"},
           {"a = 1\n b = 2", "line 2, column 2: this line's indentation"},
           {"for _ in range(2):\na = 1", "an indented block"},
           {"for _ in range(2):\n for _ in range(2): a = 1", "cannot be nested"},
           {"if a: break", "only stand in a for loop"},
           {"a = " + std::string(65, '-') + "1", "limit of 64"},
           {"a = " + std::string(5000, '(') + "1" + std::string(5000, ')'), "limit of 64"},
           {std::string(expr::max_program_bytes + 1, ' '), "limit of 65536 bytes"}}) {
    CHECK_THROWS_WITH(expr::parse(text), Says(said));
  }
}
