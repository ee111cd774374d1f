#include <bigfft/bigfft.hpp>

int main() {
  bigfft::Context context({.device_memory = 512 << 10});
  try {
    context.plan({.shape = {0}});
    return 1;
  } catch (const bigfft::InvalidArgument&) {  // The library's exceptions keep their type outside it.
  }

  // An impulse half-way along each axis has a spectrum of alternating signs.
  constexpr bigfft::Index n = 64;
  std::vector<std::complex<float>> volume(n * n * n);
  volume[(n / 2 * n + n / 2) * n + n / 2] = 1;
  const bigfft::Report report = context.plan({.shape = {n, n, n}}).execute(volume.data(), volume.data());
  for (bigfft::Index i = 0; i < n * n * n; ++i) {
    const float sign = (i / n / n + i / n + i) % 2 == 0 ? 1 : -1;
    if (!(std::abs(volume[i] - sign) < 1e-5)) return 2;
  }
  return report.passes.at(0).tiles > 1 ? 0 : 3;
}
