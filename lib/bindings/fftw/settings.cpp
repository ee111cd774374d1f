#include "settings.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdio>
#include <cstdlib>

#include "operations/text_values.hpp"

namespace bigfft::fftw {

Settings read_settings() {
  Settings settings;
  const auto read = [&](const char* name, auto& value, const auto& parse) {
    const char* text = std::getenv(name);
    if (text == nullptr || *text == '\0') return;
    try {
      value = static_cast<std::remove_reference_t<decltype(value)>>(parse(text));
    } catch (const InvalidArgument& error) {
      report_unusable(fmt::format("{}={}: {}", name, text, error.what()));
      settings.usable = false;
    }
  };
  const auto up_to = [](Index most) {
    return [most](const char* text) { return detail::parse_integer(text, 0, most); };
  };
  read("BIGFFT_FFTW_VERBOSE", settings.verbosity, up_to(2));
  read("BIGFFT_FFTW_MIN_SIZE", settings.min_size, detail::parse_offset);
  read("BIGFFT_DEVICE_MEMORY", settings.options.device_memory, detail::parse_size);
  read("BIGFFT_HOST_MEMORY", settings.options.host_memory, detail::parse_size);
  read("BIGFFT_THREADS", settings.options.threads, up_to(4096));
  read("BIGFFT_BACKEND", settings.options.backend, [](const char* text) {
    return detail::parse_choice(text, std::array<std::string, 3>{"auto", "cuda", "cpu"});
  });
  return settings;
}

void report_unusable(const std::string& reason) {
  std::fprintf(stderr, "bigfft: leaving every plan to FFTW: %s\n", reason.c_str());
}

}  // namespace bigfft::fftw
