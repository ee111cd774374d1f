// How a line's values get from the threads that hold them to the threads that want them.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engines/cuda/lines/thread_code.hpp"

namespace bigfft::detail::lines {
namespace {

/// Whether `whole` has the same index wherever `part` has one.
bool covers(const Places& whole, const Places& part) {
  return std::ranges::equal(whole, part, [](int held, int wanted) { return wanted < 0 || held == wanted; });
}

int highest_index(const std::vector<Places>& slots) {
  int highest = 0;
  for (const Places& places : slots) highest = std::max(highest, std::ranges::max(places));
  return highest;
}

}  // namespace

void Line::add(const Places& at, const Value& value) {
  if (count_of(at) == 0) return;
  places.push_back(at);
  values.push_back(value);
}

std::vector<std::pair<int, int>> Line::owners() const {
  std::vector<std::pair<int, int>> list(highest_index(places) + 1);
  for (int slot = 0; slot < std::ssize(places); ++slot) {
    for (int t = 0; t < std::ssize(places[slot]); ++t) {
      if (places[slot][t] >= 0) list[places[slot][t]] = {slot, t};
    }
  }
  return list;
}

Source without_repeats(Source source) {
  return [source = std::move(source)](const std::vector<Places>& wanted) {
    std::vector<Places> distinct;
    const auto covering = [&](const Places& part) {
      return std::ranges::find_if(distinct, [&](const Places& whole) { return covers(whole, part); });
    };
    for (const Places& places : wanted) {
      if (count_of(places) == 0 || covering(places) != distinct.end()) continue;
      std::erase_if(distinct, [&](const Places& part) { return covers(places, part); });
      distinct.push_back(places);
    }
    std::vector<Value> values(wanted.size());
    if (distinct.empty()) return values;
    const std::vector<Value> fetched = source(distinct);
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      if (count_of(wanted[i]) > 0) values[i] = fetched[covering(wanted[i]) - distinct.begin()];
    }
    return values;
  };
}

Source ThreadCode::source_of(Line line) {
  return without_repeats([this, line = std::move(line)](const std::vector<Places>& wanted) {
    const std::vector<std::pair<int, int>> owners = line.owners();
    std::vector<Value> values(wanted.size());
    std::vector<std::size_t> missing;
    std::vector<Places> to_read;
    std::vector<bool> is_needed(line.places.size());
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      if (const int slot = owners[std::ranges::max(wanted[i])].first; covers(line.places[slot], wanted[i])) {
        values[i] = line.values[slot];
        continue;
      }
      missing.push_back(i);
      to_read.push_back(wanted[i]);
      for (const int index : wanted[i]) {
        if (index >= 0) is_needed[owners[index].first] = true;
      }
    }
    if (missing.empty()) return values;
    Line to_write;
    for (std::size_t slot = 0; slot < is_needed.size(); ++slot) {
      if (is_needed[slot]) to_write.add(line.places[slot], line.values[slot]);
    }
    const std::vector<Value> read = exchange(to_write, to_read);
    for (std::size_t i = 0; i < missing.size(); ++i) values[missing[i]] = read[i];
    return values;
  });
}

ThreadCode::Spacing ThreadCode::best_spacing(const Places& written, const Places& read, Index length,
                                             int group, Index element) const {
  // Shared memory serves 128 bytes at a time, if they lie in different banks.
  const int banks = static_cast<int>(128 / element);
  const auto rounds = [&](const Places& places, const Spacing& spacing) {
    int total = 0;
    for (int first = 0; first < std::min(shape_.threads(), 128); first += banks) {
      std::array<int, 32> hits{};
      for (int thread = first; thread < std::min(first + banks, shape_.threads()); ++thread) {
        const int line = shape_.across ? thread % shape_.lines : thread / shape_.threads_per_line;
        const int index = places[shape_.across ? thread / shape_.lines : thread % shape_.threads_per_line];
        if (index < 0) continue;
        const Index spaced = index + (group > 0 ? index / group * spacing.gap : 0);
        ++hits[(shape_.across ? spaced * shape_.lines + line : line * spacing.pitch + spaced) % banks];
      }
      total += std::ranges::max(hits);
    }
    return total;
  };
  Spacing best{0, length};
  int fewest = rounds(written, best) + rounds(read, best);
  for (int gap = 0; gap <= std::min(group / 2, banks - 1); ++gap) {
    for (int extra = 0; extra < (shape_.across ? 1 : banks); ++extra) {
      const Spacing spacing{gap, length + (gap > 0 ? length / group * gap : 0) + extra};
      if (spacing.pitch * shape_.lines * element > room_) continue;
      const int count = rounds(written, spacing) + rounds(read, spacing);
      if (count >= fewest) continue;
      best = spacing;
      fewest = count;
    }
  }
  return best;
}

std::vector<Value> ThreadCode::exchange(const Line& line, const std::vector<Places>& wanted, int group) {
  const bool is_real =
      std::ranges::all_of(line.values, [](const Value& value) { return value.imaginary.factor == 0; });
  const char* type = is_real ? "Real" : "Complex";
  const Index element = size_of(is_real ? real_of(shape_.type) : complex_of(shape_.type));
  const Spacing spacing =
      best_spacing(line.places[0], wanted[0], highest_index(line.places) + 1, group, element);
  exchange_bytes_ = std::max(exchange_bytes_, spacing.pitch * shape_.lines * element);

  // Slots whose places differ by a constant share a pointer.
  std::map<Places, int> pointers;
  const auto element_at = [&](const Places& places) {
    const Places spaced =
        moved(places, [&](int index) { return index + (group > 0 ? index / group * spacing.gap : 0); });
    int lowest = std::ranges::max(spaced);
    for (const int place : spaced) lowest = place < 0 ? lowest : std::min(lowest, place);
    const Places pattern = moved(spaced, [&](int place) { return place - lowest; });
    const auto [pointer, is_new] = pointers.try_emplace(pattern, variables_);
    const int step = shape_.across ? shape_.lines : 1;
    if (is_new) {
      write(fmt::format("{0}* const s{1} = ({0}*)shared + w * {2} + {3} * {4};", type, variables_++,
                        shape_.across ? 1 : spacing.pitch, index_text(pattern), step));
    }
    return fmt::format("s{}[{}]", pointer->second, lowest * step);
  };

  if (has_read_exchange_) barrier();
  for (std::size_t slot = 0; slot < line.places.size(); ++slot) {
    const Value& value = line.values[slot];
    const std::string target = element_at(line.places[slot]);
    write(guarded(line.places[slot],
                  fmt::format("{} = {};", target, is_real ? text_of(value.real) : text_of(value))));
  }
  barrier();
  has_read_exchange_ = true;
  std::vector<Value> values;
  values.reserve(wanted.size());
  for (const Places& places : wanted) values.push_back(read(places, element_at(places), is_real));
  return values;
}

}  // namespace bigfft::detail::lines
