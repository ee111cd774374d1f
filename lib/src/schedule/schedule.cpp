#include "schedule/schedule.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/text.hpp"

namespace bigfft::detail {

const Endpoint* Schedule::endpoint(int array, const Setting& setting) const {
  if (const auto at = std::ranges::find(inputs, array); at != inputs.end())
    return &setting.inputs[at - inputs.begin()];
  const auto at = std::ranges::find(outputs, array);
  return at != outputs.end() ? &setting.outputs[at - outputs.begin()] : nullptr;
}

std::set<int> Schedule::common_arrays() const {
  std::set<int> found;
  for (const Pass& pass : passes) {
    for (const Port& port : pass.ports) {
      if (pass.is_common(port) && writer[port.outer] >= 0 && !arrays[port.outer].constant &&
          arrays[port.outer].name.empty())
        found.insert(port.outer);
    }
  }
  return found;
}

void Schedule::find_uses() {
  writer.assign(arrays.size(), -1);
  last_reader = writer;
  for (int index = 0; index < std::ssize(passes); ++index) {
    for (const Port& port : passes[index].ports) (port.written ? writer : last_reader)[port.outer] = index;
  }
  for (int loop = 0; loop < std::ssize(loops); ++loop) {
    const auto first = std::ranges::find(passes, section_of_loop(loop), &Pass::section);
    const auto end =
        std::find_if(first, passes.end(), [&](const Pass& pass) { return pass.section != first->section; });
    const auto keep = [&](int array) {
      last_reader[array] = std::max(last_reader[array], static_cast<int>(end - passes.begin()));
    };
    for (auto pass = first; pass != end; ++pass) {
      for (const Port& port : pass->ports) {
        if (writer[port.outer] < first - passes.begin()) keep(port.outer);
      }
    }
    for (const Carry& carry : carries) {
      if (carry.loop == loop) keep(carry.next);
    }
  }
}

bool Schedule::is_slower_than_any_disk() const {
  constexpr double slow_bytes_per_second = 5e7;
  double bytes = 0;
  for (const Pass& pass : passes) {
    for (const Port& port : pass.ports) bytes += static_cast<double>(arrays[port.outer].bytes());
  }
  return seconds > 1 + bytes / ranks / slow_bytes_per_second;
}

bool Schedule::fills_memory(const Pass& pass) const {
  return std::ranges::any_of(pass.ports, [&](const Port& port) {
    return port.written && home_of[port.outer] >= 0 && !port.on_disk;
  });
}

bool Schedule::can_refill_memory() const {
  const auto writes_output = [&](const Port& port) { return port.written && home_of[port.outer] < 0; };
  // Saved sums would make a run skip whole passes.
  return homes.empty() || (ranks == 1 && std::ranges::none_of(passes, [&](const Pass& pass) {
                             return pass.job.sums() > 0 ||
                                    (fills_memory(pass) && std::ranges::any_of(pass.ports, writes_output));
                           }));
}

bool Schedule::keeps_the_same(const Schedule& other) const {
  const auto kept_text = [](const Schedule& schedule) {
    std::string text;
    for (const Pass& pass : schedule.passes) text += pass.is_constant() ? pass.job.text() : "";
    for (const Home& home : schedule.homes) {
      if (home.kept)
        text +=
            fmt::format("{} {}\n", home.is_on_device(), home.is_on_device() ? home.card_offset : home.offset);
    }
    return text;
  };
  return scratch_bytes + other.scratch_bytes == 0 && kept_text(*this) == kept_text(other);
}

std::string Schedule::text() const {
  std::string text = fmt::format("{} ranks, {}\n", ranks, resumable ? "on disk" : "in memory");
  if (columns > 1) text += fmt::format("in {} columns\n", columns);
  if (!part.empty()) text += fmt::format("in parts of {}\n", shape_text(part));
  for (const Pass& pass : passes) {
    text += pass.job.text();
    if (pass.on_calling_thread) text += "on the calling thread\n";
    if (resumable) text += fmt::format("in tiles of {}\n", shape_text(pass.tile));
  }
  for (const Home& home : homes)
    text += fmt::format("home {} in {} {}\n", shape_text(home.shape), home.lender,
                        shape_text(home.scratch_block));
  return text;
}

}  // namespace bigfft::detail
