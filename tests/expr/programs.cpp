#include <numbers>

#include "running.hpp"

using namespace bigfft;
using namespace bigfft::test;
using namespace std::complex_literals;
using detail::product;
using detail::ProgramRequest;

namespace {

// Odd lengths have no Nyquist mode, so the real part of a full inverse is the inverse of the half spectrum.
const Shape odd{9, 15, 21};
const Index cells = product(odd);

Room any_room() { return GENERATE(Room::ample, Room::small_tiles, Room::on_disk); }
Values fft(const Values& field, const Shape& shape = odd) { return direct_fft(field, shape); }
Values ifft(const Values& spectrum, const Shape& shape = odd) {
  return direct_fft(spectrum, shape, Direction::inverse);
}
Values squares(const Values& values) {
  return each(values, [](Complex value) { return std::norm(value); });
}
Values scaled(double factor, const Values& values) { return Complex(factor) * values; }

Values k_squared(const Shape& shape = odd) {
  return squares(wavenumbers(shape, 0)) + squares(wavenumbers(shape, 1)) + squares(wavenumbers(shape, 2));
}

Values shells(const Values& values, const Values& k2, const std::vector<double>& edges) {
  Values sums(edges.size() - 1);
  for (std::size_t at = 0; at < values.size(); ++at) {
    for (std::size_t j = 0; j < sums.size(); ++j) {
      if (const double k = std::sqrt(k2[at].real()); edges[j] <= k && k < edges[j + 1]) sums[j] += values[at];
    }
  }
  return sums;
}

double largest(const Values& values) {
  double most = 0;
  for (const Complex value : values) most = std::max(most, std::abs(value));
  return most;
}

}  // namespace

PROGRAM_TEST("a program takes the curl of a stack, and its spectrum in shells") {
  const Type type = GENERATE(Type::float32, Type::float64);
  const Values u = random_values(3 * cells, 1);
  const NamedValues got = run_program({.text = R"(
      U = fft(u[0]); V = fft(u[1]); W = fft(u[-1])
      wx = ifft(1j * (k[1] * W - k[2] * V)); wy = ifft(1j * (k[2] * U - k[0] * W)); wz = ifft(1j * (k[0] * V - k[1] * U))
      curl = stack([wx, wy, wz])
      helicity = u[0] * wx + u[1] * wy + u[2] * wz
      enstrophy = mean(wx**2 + wy**2 + wz**2) / 2
      energy = shells(abs(U)**2 + abs(V)**2 + abs(W)**2, linspace(0.013, 3.013, 4)))",
                                       .inputs = {{"u", {3, 9, 15, 21}, type}},
                                       .outputs = {"curl", "helicity", "wz"},
                                       .spacing = {0.5, 1, 2}},
                                      {{"u", u}}, backend, any_room())
                              .values;
  const std::array k{wavenumbers(odd, 0, 0.5), wavenumbers(odd, 1, 1), wavenumbers(odd, 2, 2)};
  const auto layer = [](const Values& stack, int i) {
    return Values(stack[std::slice(i % 3 * cells, cells, 1)]);
  };
  const double tolerance = is_double(type) ? 1e-12 : 3e-6;
  Values helicity(cells);
  Values energy(cells);
  Complex enstrophy;
  for (int i = 0; i < 3; ++i) {
    const Values w =
        ifft(1i * (k[(i + 1) % 3] * fft(layer(u, i + 2)) - k[(i + 2) % 3] * fft(layer(u, i + 1))));
    CHECK(distance(layer(got.at("curl"), i), w) < tolerance);
    helicity += layer(u, i) * w;
    energy += squares(fft(layer(u, i)));
    enstrophy += squares(w).sum() / static_cast<double>(2 * cells);
  }
  CHECK(distance(got.at("wz"), layer(got.at("curl"), 2)) == 0);
  CHECK(distance(got.at("helicity"), helicity) < tolerance);
  CHECK(distance(got.at("enstrophy"), {enstrophy}) < tolerance);
  CHECK(distance(got.at("energy"), shells(energy, squares(k[0]) + squares(k[1]) + squares(k[2]),
                                          {0.013, 1.013, 2.013, 3.013})) < tolerance);
}

PROGRAM_TEST("a program's numbers feed its later lines, and a half spectrum counts as the full one") {
  const Shape shape{10, 12, 14};
  const Values rho = random_values(product(shape), 2) + Complex(3);
  const NamedValues got = run_program({.text = R"(
      D = fft(rho / mean(rho) - 1)
      mu = where(abs(k) > 0, k[2] / abs(k), 0)
      edges = geomspace(0.5, 4.5, 3)
      p2 = 5 * shells(abs(D)**2 * (3 * mu**2 - 1) / 2, edges) / shells(1, edges)
      all = shells(1, [0, max(abs(k)) + 1])
      parseval = mean(abs(D)**2)
      span = max(rho) - min(rho); bright = sum((rho > 3) & ~(rho >= 3.5)); line = sum(x[1]))",
                                       .inputs = {{"rho", shape, Type::float64}}},
                                      {{"rho", rho}}, backend, any_room())
                              .values;
  const Values contrast = rho / (rho.sum() / static_cast<double>(rho.size())) - Complex(1);
  const Values k2 = k_squared(shape);
  const Values legendre =
      each(squares(wavenumbers(shape, 2)) / k2, [](Complex mu2) { return 1.5 * mu2 - 0.5; });
  const std::vector edges{0.5, 1.5, 4.5};
  CHECK(distance(got.at("p2"), scaled(5, shells(squares(fft(contrast, shape)) * legendre, k2, edges)) /
                                   shells(Values(1, rho.size()), k2, edges)) < 1e-11);
  CHECK(got.at("all")[0] == static_cast<double>(rho.size()));
  CHECK(distance(got.at("parseval"), {squares(contrast).sum()}) < 1e-12);
  CHECK(distance(got.at("span"), {largest(rho) + largest(Complex(9) - rho) - 9}) < 1e-14);
  CHECK(got.at("bright")[0] ==
        each(rho, [](Complex value) { return value.real() > 3 && value.real() < 3.5 ? 1 : 0; }).sum());
  CHECK(got.at("line")[0] == 66.0);
}

PROGRAM_TEST("a plan of split steps takes new numbers") {
  const Room room = any_room();
  const Values start = random_values(cells, 3);
  const Values well = random_values(15, 4);
  const Outcome got = run_program(
      {.text = R"(
      for _ in range(steps):
          psi = ifft(exp(-0.5j * dt * abs(k)**2) * fft(psi))
          psi = psi * exp(-1j * dt * (abs(psi)**2 + 0.01 * (x[0] - 4)**2 + well))
      norm = sum(abs(psi)**2); total = sum(psi))",
       .inputs = {{"psi", odd, Type::float64}, {"well", {1, 15, 1}, Type::float32}},
       .numbers = {{"steps", 20}, {"dt", 0.5}},
       .outputs = {"psi"}},
      {{"psi", start}, {"well", well}}, backend, room, {{{"steps", 1}}, {{"steps", 4}, {"dt", 0.1}}});
  const Values potential =
      along(odd, 0, [](Index i) { return 0.01 * static_cast<double>((i - 4) * (i - 4)); }) +
      along(odd, 1, [&](Index j) { return well[j].real(); });
  Values psi = start;
  for (int round = 0; round < 4; ++round) {
    psi = ifft(exp(-0.05i * k_squared()) * fft(psi));
    psi *= Values(exp(-0.1i * (squares(psi) + potential)));
  }
  CHECK(distance(got.values.at("psi"), psi) < 1e-12);
  CHECK(distance(got.values.at("norm"), {squares(start).sum()}) < 1e-12);
  CHECK(distance(got.values.at("total"), {psi.sum()}) < 1e-12);
  if (backend == Backend::cpu) CHECK((got.report.memory.scratch_bytes > 0) == (room == Room::on_disk));
}

PROGRAM_TEST("a loop breaks off where its `if` stands") {
  const bool at_end = GENERATE(true, false);
  const Values f = random_values(cells, 5);
  const std::string test = "  if change < 1e-2: break\n";
  const NamedValues got = run_program({.text = "u = 0; rounds = 0\nfor i in range(100000):\n"
                                               "  new = ifft(fft(f - 0.5 * tanh(u)) / (1 + abs(k)**2)); "
                                               "change = max(abs(new - u)); old = u\n" +
                                               (at_end ? "" : test) + "  u = new; rounds += 1\n" +
                                               (at_end ? test : "") + "last = i",
                                       .inputs = {{"f", odd, Type::float64}},
                                       .outputs = {"u", "old"}},
                                      {{"f", f}}, backend, any_room())
                              .values;
  Values u(cells);
  Values old;
  double rounds = 0;
  do {
    old = u;
    u = ifft(fft(f - scaled(0.5, tanh(u))) / (Complex(1) + k_squared()));
    ++rounds;
  } while (largest(u - old) >= 1e-2);
  REQUIRE(rounds > 1);
  CHECK(distance(got.at("u"), at_end ? u : old) < 1e-12);
  CHECK(distance(got.at("old"), old) < 1e-12);
  CHECK(got.at("rounds")[0] == (at_end ? rounds : rounds - 1));
  CHECK(got.at("last")[0] == rounds - 1);
}

PROGRAM_TEST("loops follow each other, swap arrays, and carry spectra, lists and numbers") {
  const Values start = random_values(cells, 6);
  const NamedValues got = run_program({.text = R"(
      a = u; b = 2; t = 0
      for _ in range(3):
          kept = a; a = b; b = kept
      S = fft(a + b); power = 0
      for i in range(2):
          t += 0.25
          S = fft(sin(ifft(S)) + t * b)
          S = S / sqrt(mean(abs(S)**2))
          power = power + i * shells(abs(S)**2, [0, 2, 9])
      for _ in range(0): S = 0
      for _ in range(5): t *= 2
      c = ifft(S) * t)",
                                       .inputs = {{"u", odd, Type::float64}},
                                       .outputs = {"a", "b", "c"}},
                                      {{"u", start}}, backend, any_room())
                              .values;
  Values spectrum = fft(start + Complex(2));
  for (const double t : {0.25, 0.5}) {
    spectrum = fft(sin(ifft(spectrum)) + scaled(t, start));
    spectrum /= std::sqrt(squares(spectrum).sum() / static_cast<double>(cells));
  }
  CHECK(distance(got.at("a"), Values(2, cells)) == 0);
  CHECK(distance(got.at("b"), start) == 0);
  CHECK(distance(got.at("c"), scaled(16, ifft(spectrum))) < 1e-12);
  CHECK(distance(got.at("power"), shells(squares(spectrum), k_squared(), {0, 2, 9})) < 1e-12);
}

PROGRAM_TEST("a program's wavenumbers follow its axes, kinds and modes") {
  // One wave of each kind is a mode of the transform, so -k^2 gives its second derivative.
  const Shape shape{4, 12, 10};
  const double pi = std::numbers::pi;
  const auto [kind, wavenumber, phase] =
      GENERATE_COPY(table<Kind, double, double>({{Kind::dft, 2 * pi * 2 / 12, 0.3},
                                                 {Kind::dct1, pi * 2 / 11, 0},
                                                 {Kind::dct2, pi * 2 / 12, pi / 12},
                                                 {Kind::dst2, pi * 2 / 12, pi / 12 - pi / 2},
                                                 {Kind::dct4, pi * 2.5 / 12, pi * 1.25 / 12}}));
  const Values wave =
      along(shape, 1,
            [&, k = wavenumber, phase = phase](Index j) {
              return std::cos(k * static_cast<double>(j) + phase);
            }) *
      along(shape, 2, [&](Index i) { return std::sin(2 * pi * static_cast<double>(i) / 10); }) *
      along(shape, 0, [](Index batch) { return static_cast<double>(batch); });
  const NamedValues got = run_program({.text = "w = ifft(-k[1]**2 * fft(u)); top = max(w)",
                                       .inputs = {{"u", shape, Type::float64}},
                                       .outputs = {"w"},
                                       .axes = {2, 1},
                                       .spacing = {7, 0.5},
                                       .kinds = {Kind::dft, kind},
                                       .modes = GENERATE(Shape(), Shape{4, 6})},
                                      {{"u", wave}}, backend, GENERATE(Room::ample, Room::on_disk))
                              .values;
  CHECK(distance(got.at("w"), scaled(-4 * wavenumber * wavenumber, wave)) < 1e-12);
  CHECK(distance(got.at("top"), {largest(got.at("w"))}) < 1e-12);
}

PROGRAM_TEST("noise is normal, and depends only on the seed and the index") {
  const ProgramRequest request{.text =
                                   "a = noise(7); b = noise(seed); moments = [mean(a), mean(a**2) - 1, "
                                   "mean(a**4) / 3 - 1, mean(a * b)]",
                               .numbers = {{"seed", 8}},
                               .outputs = {"a"},
                               .shape = {40, 50, 61},
                               .precision = Type::float64};
  const NamedValues whole = run_program(request, {}, backend, Room::ample).values;
  const NamedValues tiled = run_program(request, {}, backend, Room::small_tiles).values;
  CHECK(largest(whole.at("moments")) < 0.02);
  CHECK(distance(tiled.at("a"), whole.at("a")) == 0);
  CHECK(distance(tiled.at("moments"), whole.at("moments")) == 0);
  CHECK(std::abs((whole.at("a") * whole.at("a").cshift(1)).sum()) < 0.02 * 40 * 50 * 61);
  if (BIGFFT_HAS_CPU_ENGINE)
    CHECK(distance(run_program(request, {}, Backend::cpu, Room::ample).values.at("a"), whole.at("a")) <
          1e-14);
}

PROGRAM_TEST("every function and sign gives the standard library's value") {
  const Shape shape{3, 700};
  const Type type = GENERATE(Type::complex64, Type::complex128);
  const Values z = random_values(2100, 7, true);
  const NamedValues got = run_program({.text = R"(
      a = real(z); b = imag(z)
      w = sqrt(z) + exp(z) * log(z) - sin(z) / cos(z) + tanh(conj(z)) + z**1.5 + c
      r = where((a <= b) | (a == 0), minimum(a, 0.5), maximum(b, -0.5)) + abs(a)**0.3 + (a != b)
      odd = max(log(a)))",
                                       .inputs = {{"z", shape, type}},
                                       .numbers = {{"c", 2i}},
                                       .outputs = {"w", "r"}},
                                      {{"z", z}}, backend, Room::ample)
                              .values;
  const double tolerance = is_double(type) ? 1e-14 : 2e-6;
  CHECK(distance(got.at("w"), each(z, [](Complex a) {
                   return sqrt(a) + exp(a) * log(a) - tan(a) + tanh(conj(a)) + pow(a, 1.5) + 2i;
                 })) < tolerance);
  CHECK(distance(got.at("r"), each(z, [](Complex value) {
                   const double a = value.real();
                   return (a <= value.imag() ? std::min(a, 0.5) : std::max(value.imag(), -0.5)) +
                          std::pow(std::abs(a), 0.3) + 1;
                 })) < tolerance);
  CHECK(std::isnan(got.at("odd")[0].real()));
}

PROGRAM_TEST("a spectrum can be an input and an output, and shells can be thousands") {
  const Values u = random_values(cells, 8, true);
  const Values gain = random_values(21, 9);
  const NamedValues got =
      run_program({.text = "S = fft(u) * H; fine = shells(S, linspace(0.0001, 6.0001, 3001))",
                   .inputs = {{"u", odd, Type::complex128}, {"H", {1, 1, 21}, Type::float64, true}},
                   .outputs = {"S"}},
                  {{"u", u}, {"H", gain}}, backend, Room::ample)
          .values;
  const Values want = fft(u) * along(odd, 2, [&](Index i) { return gain[i].real(); });
  std::vector<double> edges(3001);
  for (std::size_t i = 0; i < edges.size(); ++i) edges[i] = 0.0001 + 0.002 * static_cast<double>(i);
  CHECK(distance(got.at("S"), want) < 1e-12);
  CHECK(distance(got.at("fine"), shells(want, k_squared(), edges)) < 1e-12);
}
