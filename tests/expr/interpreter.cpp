#include "expr/interpreter.hpp"

#include <random>

#include "expr/elementary.hpp"
#include "support/catch.hpp"

using namespace bigfft;
using namespace bigfft::detail;
using expr::Expr;

namespace {

using Complex = std::complex<double>;

template <class T>
View view_of(std::vector<T>& values, const Box& box) {
  return dense_view(reinterpret_cast<std::byte*>(values.data()), type_of<T>, box);
}

template <class T>
std::vector<T> applied(const Expr& value, std::vector<T> values) {
  const std::array views{view_of(values, box_of({std::ssize(values)}))};
  expr::Interpreter(expr::Formula({stored_as(value, type_of<T>)}, {0}), 0).apply(views, views);
  return values;
}

}  // namespace

TEST_CASE("a formula computes what is shared once, and what is constant at once") {
  const Expr a = expr::input(7, Type::float32);
  const expr::Formula formula({sin(a) * (sqrt(Expr(4)) + 1), sin(a) * 1}, {7});
  CHECK(formula.text() == "t1 = sin32(real[0]); t3 = convert32(3); t4 = multiply32(t1, t3); gives t4 t1");
  CHECK(expr::Formula({pow(abs(expr::input(0, Type::complex128)), 2)}, {0}).text().find("hypot") ==
        std::string::npos);
}

TEST_CASE("real functions are right to a few units in the last place, over all doubles") {
  std::mt19937_64 random(1);
  std::vector<double> values{0,     1,     -1,     HUGE_VAL, -HUGE_VAL, NAN,  5e-324,
                             709.7, 709.8, -745.1, -745.2,   1e6,       M_PI, M_PI / 2};
  for (int i = 0; i < 30000; ++i) {
    const double unit = std::uniform_real_distribution(-1.0, 1.0)(random);
    values.push_back(i % 3 == 0   ? std::bit_cast<double>(random())
                     : i % 3 == 1 ? 4 * unit
                                  : std::ldexp(unit, i % 23));
  }
  const Expr x = expr::input(0, Type::float64);
  const auto check = [&](const Expr& value, long double (*exact)(long double)) {
    const std::vector<double> got = applied(value, values);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto want = static_cast<double>(exact(values[i]));
      if (got[i] == want || (std::isnan(got[i]) && std::isnan(want))) continue;
      if (!(std::abs(got[i] - want) <= 5e-16 * std::abs(want) + 5e-324))
        FAIL(values[i] << " gives " << got[i] << ", not " << want);
    }
    SUCCEED();
  };
  check(exp(x), expl);
  check(log(x), logl);
  check(sin(x), sinl);
  check(cos(x), cosl);
  check(abs(complex(x, x * 0.5)), [](long double a) { return hypotl(a, static_cast<double>(a / 2)); });
}

TEST_CASE("complex functions agree with the standard library's") {
  std::vector<Complex> values{{-2, 0}, {3, 0}, {0, 1}, {1e-9, -1e-9}, {-1e-3, -4}, {30, 2}, {-0.7, 0.2}};
  const Expr z = expr::input(0, Type::complex128);
  const auto check = [&](const Expr& value, const auto& exact) {
    const std::vector<Complex> got = applied(value, values);
    for (std::size_t i = 0; i < values.size(); ++i)
      CHECK(std::abs(got[i] - exact(values[i])) <= 1e-14 * std::abs(exact(values[i])));
  };
  check(sqrt(z), [](Complex a) { return std::sqrt(a); });
  check(exp(z), [](Complex a) { return std::exp(a); });
  check(log(z), [](Complex a) { return std::log(a); });
  check(sin(z), [](Complex a) { return std::sin(a); });
  check(cos(z), [](Complex a) { return std::cos(a); });
  check(tanh(z), [](Complex a) { return std::tanh(a); });
  check(pow(z, -3), [](Complex a) { return 1.0 / (a * a * a); });
  check(pow(z, Complex(0.3, 1)), [](Complex a) { return std::pow(a, Complex(0.3, 1)); });
  check(z * 1e200 / (conj(z) * 1e200), [](Complex a) { return a / std::conj(a); });
  check(z / Complex(0, 2), [](Complex a) { return a / Complex(0, 2); });
}

TEST_CASE("the interpreter takes any box, layout and axis for its rows") {
  const Shape shape =
      GENERATE(Shape{3, 5, 7}, Shape{700, 2, 3}, Shape{2, 1, 1300}, Shape{1, 1, 1}, Shape{20, 40, 33});
  const Box box = box_at({4, 0, 9}, shape);
  std::vector<std::complex<float>> a(box.size());
  std::vector<float> line(shape[1]);
  for (Index i = 0; i < box.size(); ++i) a[i] = {static_cast<float>(i % 11), static_cast<float>(i % 5)};
  for (Index j = 0; j < shape[1]; ++j) line[j] = static_cast<float>(j);
  std::vector<std::complex<float>> first(a.size());
  std::vector<float> second(a.size());
  const std::array inputs{view_of(a, box), view_of(line, box_of({1, shape[1], 1}))};
  std::array outputs{view_of(first, box), view_of(second, box)};
  outputs[1].strides = {4, 4 * shape[0], 4 * shape[0] * shape[1]};

  const Expr z = expr::input(0, Type::complex64);
  const Expr place = expr::index(0) * expr::number(1) + expr::index(1) * expr::index(2);
  expr::Interpreter interpreter(
      expr::Formula({z * place + expr::input(1, Type::float32), imag(z) - 2 * expr::index(2)}, {0, 1}),
      GENERATE(0, 1, 2));
  interpreter.set_numbers(std::array{0.0, 3.0});
  interpreter.apply(inputs, outputs);
  int wrong = 0;
  for (Index at = 0; at < box.size(); ++at) {
    const Index i = at / shape[2] / shape[1];
    const Index j = at / shape[2] % shape[1];
    const Index k = at % shape[2];
    wrong += first[at] != a[at] * static_cast<float>((i + 4) * 3 + j * (k + 9)) + line[j] ? 1 : 0;
    wrong +=
        second[(k * shape[1] + j) * shape[0] + i] != a[at].imag() - static_cast<float>(2 * (k + 9)) ? 1 : 0;
  }
  CHECK(wrong == 0);
}

TEST_CASE("a sum does not depend on its tiles, and loses no small term") {
  std::vector<double> values;
  for (int i = 0; i < 1000; ++i) values.insert(values.end(), {1e17 * i, 1, -1e17 * i});
  const View all = view_of(values, box_of({3000}));
  const expr::Reduction sum{.formula = expr::Formula({expr::input(0, Type::float64)}, {0})};
  const Tiling tiles(all.box, {GENERATE(7, 1000, 3000)});
  std::array<double, 2> total{};
  for (Index tile = 0; tile < tiles.count(); ++tile) {
    std::array<double, 2> part{};
    expr::Interpreter(sum, 0).reduce(std::array{all.part(tiles[tile])}, tiles[tile], part.data());
    sum.merge(total.data(), part.data());
  }
  CHECK(total[0] == 1000);
}

TEST_CASE("a bin holds its lower edge and not its upper one") {
  const expr::Reduction bins{expr::Reduction::Kind::bins, expr::Formula({expr::index(0), 2, expr::index(0)}),
                             3, expr::Formula({1, 3, 3.5, 6})};
  std::vector<double> sums(bins.sums());
  expr::Interpreter(bins, 0).reduce({}, box_of({9}), sums.data());
  CHECK(sums == std::vector<double>{1 + 2, 3, 4 + 5, 0, 0, 0, 4, 2, 4});
}

TEST_CASE("noise comes from Philox") {
  // The answer that its authors publish for a zero counter and key.
  CHECK(expr::elementary::philox(0, 0) ==
        std::array<std::uint32_t, 4>{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  const double radius = std::sqrt(-2 * std::log(1 - std::ldexp(0x6627e8d5e169c, -52)));
  const double want = radius * std::cos(2 * M_PI * std::ldexp(0xbc57ac4c9b00d, -52));
  CHECK(std::abs(applied(noise(expr::index(0), 0), std::vector<double>(9))[0] - want) < 1e-15);
}
