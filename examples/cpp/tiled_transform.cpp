// Transforms a volume eight times larger than its budget, finds the wave in it, and transforms back.
#include <algorithm>
#include <bigfft/bigfft.hpp>
#include <cmath>
#include <iostream>
#include <numbers>

int main() try {
  constexpr bigfft::Index n = 128;
  constexpr bigfft::Index periods = 5;
  std::vector<float> field(n * n * n);
  for (bigfft::Index at = 0; at < n * n * n; ++at) {
    field[at] = static_cast<float>(std::cos(2 * std::numbers::pi * periods * (at % n) / n));
  }

  // The two plans share the context's buffers and workspace. It uses a GPU if there is one.
  bigfft::Context context({.device_memory = 1 << 20});
  const auto forward = context.plan({.shape = {n, n, n}, .type = bigfft::Type::float32});
  const auto inverse = context.plan(forward.problem().inverted());
  std::cout << bigfft::describe(forward.report()) << '\n';

  std::vector<std::complex<float>> spectrum(n * n * (n / 2 + 1));
  std::vector<float> back(field.size());
  forward.execute(field.data(), spectrum.data());
  inverse.execute(spectrum.data(), back.data());

  const auto weaker = [](auto a, auto b) { return std::norm(a) < std::norm(b); };
  const auto strongest = std::max_element(spectrum.begin(), spectrum.end(), weaker) - spectrum.begin();
  float error = 0;
  for (std::size_t at = 0; at < field.size(); ++at) error += std::abs(back[at] - field[at]) / (n * n * n);
  std::cout << "strongest mode " << strongest << ", mean error after the round trip " << error << '\n';
  return strongest == periods && error < 1e-6 ? 0 : 1;
} catch (const bigfft::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
