#include <random>

#include <bigfft/errors.hpp>

#include "running.hpp"

using namespace bigfft;
using namespace bigfft::test;
using detail::CompiledProgram;
using detail::ProgramRequest;

namespace {

ProgramRequest request_for(std::string text, std::vector<std::string> outputs = {"w"}) {
  return {.text = std::move(text),
          .inputs = {{"u", {4, 5, 6}, Type::float32},
                     {"s", {2, 4, 5, 6}, Type::float32},
                     {"other", {4, 5, 7}, Type::float32}},
          .numbers = {{"n", 2}},
          .outputs = std::move(outputs)};
}

std::string repeated(const std::string& text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

}  // namespace

TEST_CASE("a mistake in a program is refused with its place", "[mistakes]") {
  for (const auto& [text, said] : std::initializer_list<std::pair<std::string, const char*>>{
           {"w = fft(u) + u", "line 1, column 12: a field and a spectrum do not mix"},
           {"a = u\nw = cosine(a)", "line 2, column 5: there is no function 'cosine'"},
           {"w = ifft(fft(v))", "column 14: 'v' is not an input"},
           {"w = u + other", "column 9: 'other' is 4x5x7, but the fields are 4x5x6"},
           {"a = u\n", "line 1, column 6: the program ends, and has never assigned the output 'w'"},
           {"w = ifft(u)", "column 5: ifft() takes a spectrum, and this is a field"},
           {"w = u * k[0]", "do not mix"},
           {"w = fft(u) * k", "k needs an axis"},
           {"w = x[3]", "the index 3 is not among the 3 transformed axes"},
           {"w = s[2]", "not among the 2"},
           {"w = u + u[0]", "only a stack has layers"},
           {"w = s[mean(u)]", "must be known before any work"},
           {"w = max(u, 0)", "maximum() compare two"},
           {"w = fft(u) > 0", "takes real values"},
           {"w = u > 0 & u", "& takes conditions"},
           {"w = [u, u]", "stack() has joined"},
           {"w = shells(u, [0, 1])", "takes a spectrum"},
           {"w = shells(1, [0, 2, 1])", "must rise, but 1 follows 2"},
           {"w = linspace(0, 1, 3) + linspace(0, 1, 4)", "lists of 3 and 4"},
           {"w = linspace(0, 1, 1e9)", "1 to 4097"},
           {"w = u\nfor _ in range(2.5): w = w",
            "line 2, column 1: the number of rounds must be a whole number"},
           {"w = u\nfor _ in range(1e9): w = w", "1 to 10000000 rounds"},
           {"w = u\nfor _ in range(2): w = fft(w)", "'w' is another kind of value after a round"},
           {"for _ in range(2):\n if u > 0: break", "'if' takes one number"},
           {"for _ in range(2):\n if max(u) > 0: break\n w = u", "'w' has no value if its loop breaks off"},
           {"for i in range(2):\n w = s[i]\n if i > 0: break", "line 3, column 2: a loop whose counter"},
           {"for i in range(1e9): w = s[0 * i]", "limit of 65536 operations"},
           {"w = u" + repeated("; w = ifft(fft(w))", 200), "limit of 256 steps"},
           {"w = u" + repeated(" + u", 2000), "limit of 1000 operations that each need the last"},
           {"w = linspace(0, 1, 4000)" + repeated("; w = w * w", 100), "limit of 65536 operations"}}) {
    INFO(text.substr(0, 80));
    CHECK_THROWS_WITH(CompiledProgram(request_for(text)), Says(said));
  }
  CHECK_THROWS_WITH(CompiledProgram({.text = "a = noise(1)"}),
                    Says("column 5: the program has no input array"));
}

TEST_CASE("a formula for a complex field draws a warning where spectra are half", "[mistakes]") {
  const auto warns = [](const std::string& text, std::vector<int> axes = {}, std::vector<Kind> kinds = {}) {
    ProgramRequest request = request_for("U = fft(u)\n" + text);
    request.axes = std::move(axes);
    request.kinds = std::move(kinds);
    return !CompiledProgram(request).warnings().empty();
  };
  const std::string wave = "w = ifft(exp(-1j * n * abs(k)**2) * U)";
  CHECK(warns(wave));
  CHECK(warns(wave, {2}));
  CHECK(warns(wave, {0, 2}, {Kind::dct2, Kind::dft}));
  CHECK(warns("w = ifft(k[0] * U)"));
  CHECK(warns("w = ifft(2 * (k[1] > 0) * U)"));
  CHECK(warns("for _ in range(9): U = U * exp(-1j * abs(k))\nw = ifft(U)"));
  CHECK(warns("for _ in range(9):\n w = ifft(U)\n U = U * exp(-1j * abs(k))"));

  CHECK(!warns(wave, {}, {Kind::dct2}));
  CHECK(!warns("w = ifft(k[0] * U)", {0, 2}, {Kind::dct2, Kind::dft}));
  for (const char* text :
       {"w = ifft(exp(-1j * abs(k)**2) * fft(u + 0j))", "w = ifft(1j * (k[0] - k[2]) * U / max(abs(U)))",
        "w = ifft(exp(1j * (k[0] + n * k[2])) * U * conj(fft(s[1])))", "w = ifft(k[2] * U)",
        "w = ifft(1j * k[2] * U / where(k[2] > 0, k[2]**2, 1))", "w = ifft(log(abs(U)) + U / abs(U))",
        "w = 1j * U", "V = k[0] * U\nfor _ in range(3): V = V / 2\nw = ifft(1j * V)"}) {
    INFO(text);
    CHECK(!warns(text));
  }
  CHECK(CompiledProgram({.text = "w = ifft(1j * odd * fft(u))",
                         .inputs = {{"u", {4, 6}}, {"odd", {4, 4}, Type::float32, true}},
                         .outputs = {"w"}})
            .warnings()
            .empty());
}

TEST_CASE("new numbers are refused where they would need another plan", "[mistakes]") {
  const CompiledProgram program(
      {.text = "for _ in range(steps): u = u * dt\np = shells(fft(u), linspace(0, top, n))",
       .inputs = {{"u", {8, 8}}},
       .numbers = {{"steps", 3}, {"dt", 2}, {"top", 1}, {"n", 5}}});
  CHECK(program.numbers({{"steps", 9}, {"top", 2}, {"n", 5}}) != program.numbers());
  CHECK_THROWS_WITH(program.numbers({{"n", 6}}), Says("plan it again"));
  CHECK_THROWS_WITH(program.numbers({{"dt", Complex(0, 1)}}), Says("a real 'dt'"));
  CHECK_THROWS_WITH(program.numbers({{"steps", 0}}), Says("rounds, not 0"));
  CHECK_THROWS_WITH(program.numbers({{"top", -1}}), Says("must rise"));
  CHECK_THROWS_WITH(program.numbers({{"u", 1}}), Says("no number 'u'"));
}

TEST_CASE("a job has only the steps that its results need, once each, however many its rounds",
          "[mistakes]") {
  const auto job_of = [](const std::string& text) { return CompiledProgram(request_for(text)).job(); };
  const detail::Job job = job_of("unused = fft(s[0]); t = sum(u); t = 1; w = ifft(fft(u) * fft(u))");
  CHECK(job.transforms().size() == 6);
  CHECK(job.inputs.size() == 1);
  CHECK(job.sums() == 0);
  const detail::Job loop = job_of("w = u\nfor _ in range(1000000): w = ifft(fft(w) * fft(s[0]))");
  CHECK(std::ranges::count(loop.steps, 1, &detail::Step::section) == 7);
  const auto uses = detail::input_uses("u = u[0] + s; w = u");
  CHECK((uses.size() == 2 && uses.at("u").only_indexed && !uses.at("s").only_indexed));
}

TEST_CASE("a program of numbers alone needs no plan", "[mistakes]") {
  const CompiledProgram program(
      {.text = "a = 1\nfor i in range(50):\n a = a * 2\n if a > 1000: break\nb = [a, i]"});
  REQUIRE(program.job().steps.empty());
  CHECK(program.results(program.numbers()).at(1).values == std::vector<Complex>{1024, 9});
}

TEST_CASE("a mangled program is refused with a caret, or runs the same in any room", "[mistakes]") {
  const std::vector<std::string> seeds{
      "U = fft ( u ) ; w = ifft ( 1j * k [ 0 ] * U / ( 1 + abs ( k ) ** 2 ) ) + s [ 1 ] \n p = shells ( abs "
      "( U ) , linspace ( 0 , 3 , 4 ) )",
      "w = u ; t = 0 \nfor i in range ( n ) : \n\t v = ifft ( fft ( w ) * exp ( - abs ( k ) ) ) ; t += mean "
      "( v * w ) \n\t if t > 1 : break \n\t w = v + sin ( t * x [ 1 ] )",
      "a = u ; w = s [ 0 ] \nfor _ in range ( 3 ) : \n\t b = a ; a = ifft ( fft ( w ) / 2 ) ; w = where ( b "
      "> 0 , a , noise ( n ) ) \nw = stack ( [ a , w , b ] )"};
  std::vector<std::vector<std::string>> programs;
  std::vector<std::string> words{"\"", "\xff", "\r", "\\",  "#",     "1e",
                                 ".",  "~",    "&",  "max", "other", std::string(1, '\0')};
  for (const std::string& seed : seeds) {
    std::vector<std::string>& list = programs.emplace_back();
    for (std::size_t at = 0, end = 0; end != std::string::npos; at = end + 1)
      list.push_back(seed.substr(at, (end = seed.find(' ', at)) - at));
    words.insert(words.end(), list.begin(), list.end());
  }
  const NamedValues inputs{
      {"u", random_values(120, 1)}, {"s", random_values(240, 2)}, {"other", random_values(140, 3)}};
  std::mt19937 random(24);
  int accepted = 0;
  for (int trial = 0; trial < trials(6000); ++trial) {
    std::vector<std::string> list = programs[trial % programs.size()];
    for (unsigned change = random() % 3; change < 3; ++change) {
      std::string& word = list[random() % list.size()];
      word += ' ';
      if (random() % 4 != 0) word.clear();
      if (random() % 8 != 0) word += words[random() % words.size()];
    }
    std::string text;
    for (const std::string& word : list) text += word + (word.ends_with('\n') ? "" : " ");
    INFO(text);
    ProgramRequest request = request_for(text);
    request.precision = Type::float64;
    try {
      const CompiledProgram program(request);
    } catch (const InvalidArgument& mistake) {
      const std::string said = mistake.what();
      if (!said.starts_with("line ") || !said.ends_with('^')) FAIL(said);
      continue;
    }
    if (++accepted % 4 != 0 || !BIGFFT_HAS_CPU_ENGINE) continue;
    const NamedValues whole = run_program(request, inputs, Backend::cpu, Room::ample).values;
    for (const auto& [name, values] : run_program(request, inputs, Backend::cpu, Room::small_tiles).values) {
      const auto tamed = [](Complex value) { return std::abs(value) < 1e6 ? value + 1e-3 : 1; };
      CHECK(distance(each(values, tamed), each(whole.at(name), tamed)) < 1e-6);
    }
  }
  CHECK(accepted > 0);
}
