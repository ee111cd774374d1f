#include "execution/gpu_choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "engines/gpus.hpp"
#include "operations/text_values.hpp"
#include "schedule/pass.hpp"
#include "support/text.hpp"

namespace bigfft::detail {

void name_gpus(Options& options, std::string_view text) {
  std::vector<int> gpus{all_gpus};
  try {
    if (text.find_first_of("0123456789") == std::string_view::npos) {
      parse_choice(text, std::array<std::string, 1>{"all"});
    } else {
      gpus = parse_axes(text);
      for (const int gpu : gpus) parse_integer(std::to_string(gpu), 0, 1023);
    }
  } catch (const InvalidArgument&) {
    throw InvalidArgument("expected a GPU's number from 0 to 1023, a list such as 0,1, or all");
  }
  options.gpus = std::move(gpus);
}

std::vector<int> gpus_of(const Options& options) {
  return options.gpus.empty() && options.gpu ? std::vector{*options.gpu} : options.gpus;
}

Options settle_gpus(Options options, bool planning_only) {
  constexpr int most_gpus = 64;
  std::vector<int> gpus = gpus_of(options);
  if (options.gpu && *options.gpu != gpus[0])
    throw InvalidArgument("gpu and gpus name different GPUs; set only one of the two");
  if (std::ssize(gpus) > most_gpus)
    throw InvalidArgument(fmt::format("cannot use {} GPUs; the limit is {}", gpus.size(), most_gpus));
  const int present = count_gpus();
  if (!options.gpu && gpus == std::vector{all_gpus}) {
    gpus.resize(present);
    std::iota(gpus.begin(), gpus.end(), 0);
  }
  if (present == 0 && !planning_only) {
    throw InvalidArgument(fmt::format("the cuda back end has no GPU{} ({}); use the cpu back end",
                                      gpus.empty() ? "" : fmt::format(" {}", gpus[0]), why_no_gpu()));
  }
  if (gpus.empty()) gpus = {present > 0 ? current_gpu() : 0};
  const bool may_be_elsewhere = planning_only && (present == 0 || gpus.size() > 1);
  for (const int gpu : gpus) {
    if (gpu < 0 || (gpu >= present && !may_be_elsewhere)) {
      throw InvalidArgument(fmt::format("there is no GPU {}; use {}", gpu,
                                        present > 0 ? fmt::format("0 to {}", present - 1) : "0 or more"));
    }
  }
  options.gpu = std::ranges::max(gpus) < present ? std::optional(gpus[0]) : std::nullopt;
  options.gpus = options.gpu && gpus.size() == 1 ? std::vector<int>() : gpus;
  return options;
}

Index default_budget_of_gpus(const Options& options, Index processes) {
  const std::vector<int> gpus = gpus_of(options);
  Index least = unlimited;
  for (const int gpu : gpus) {
    start_gpu(gpu, [&] {
      const Index budget = default_gpu_budget(gpu, processes * std::ranges::count(gpus, gpu));
      // All have one budget, so a full GPU would hold back the others.
      if (gpus.size() > 1 && budget < 64 * MiB)
        throw OutOfMemory(fmt::format("it can spare only {}; leave it out", bytes_text(budget)));
      least = std::min(least, budget);
    });
  }
  return least;
}

void start_gpu(int gpu, const std::function<void()>& work) {
  const auto message = [&](const Error& error) { return fmt::format("GPU {}: {}", gpu, error.what()); };
  try {
    work();
  } catch (const OutOfMemory& error) {
    throw OutOfMemory(message(error));
  } catch (const Error& error) {
    throw Error(message(error));
  }
}

}  // namespace bigfft::detail
