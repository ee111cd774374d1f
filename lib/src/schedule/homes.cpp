#include "schedule/homes.hpp"

#include <algorithm>
#include <numeric>

#include "geometry/view.hpp"
#include "schedule/borrow.hpp"
#include "schedule/fuse.hpp"
#include "schedule/shares.hpp"

namespace bigfft::detail {
namespace {

Index bytes_of(const Box& box, Type type) { return aligned(box.size() * size_of(type)); }

/// Calls body(port, home) for each array between passes in the order of writing, with a home just its size.
template <class Body>
void for_each_intermediate(Schedule& schedule, const Body& body) {
  schedule.home_of.assign(schedule.arrays.size(), -1);
  const std::vector<int>& last = schedule.last_reader;
  for (int index = 0; index < std::ssize(schedule.passes); ++index) {
    const Pass& pass = schedule.passes[index];
    for (const Port& port : pass.ports) {
      const Array& array = schedule.arrays[port.outer];
      if (!port.written || !array.name.empty()) continue;
      const bool kept = pass.is_constant() && !schedule.passes[last[port.outer]].is_constant();
      const auto carry = std::ranges::find(schedule.carries, port.outer, &Carry::next);
      const int first = carry != schedule.carries.end() ? schedule.writer[carry->current] : index;
      body(port, Home{array.shape, array.type, first, last[port.outer], kept});
    }
  }
}

/// The homes that `written` must keep out of. A tile is read whole before any of it is written, so it may
/// overwrite what only it reads.
std::vector<bool> read_by_other_tiles(const Schedule& schedule, const Pass& pass, const Port& written) {
  std::vector<bool> is_read(schedule.homes.size());
  for (const Port& port : pass.ports) {
    const int home = schedule.home_of[port.outer];
    if (!port.written && home >= 0 && !(keeps_to_its_tile(pass, port) && keeps_to_its_tile(pass, written)))
      is_read[home] = true;
  }
  return is_read;
}

/// Arrays that follow each other share a home, if that is little larger than either.
void share_homes(Schedule& schedule, const Setting& setting) {
  for_each_intermediate(schedule, [&](const Port& port, const Home& wanted) {
    std::vector<Home>& homes = schedule.homes;
    if (const auto carry = std::ranges::find(schedule.carries, port.outer, &Carry::next);
        carry != schedule.carries.end()) {
      const int home = schedule.home_of[port.outer] = schedule.home_of[carry->current];
      homes[home].last_pass = std::max(homes[home].last_pass, wanted.last_pass);
      return;
    }
    const std::vector<bool> is_needed =
        read_by_other_tiles(schedule, schedule.passes[wanted.first_pass], port);
    const auto size = [](const Shape& shape) {
      return std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies<>());
    };
    // What the home would grow by. Taking a source's place is the better, since it leaves other homes free.
    const auto price = [&](const Home& home) {
      if (home.kept || wanted.kept || home.type != wanted.type || home.last_pass > wanted.first_pass)
        return HUGE_VAL;
      for (std::size_t axis = 0; axis < setting.window.size(); ++axis) {
        if (setting.window[axis] != unlimited && home.shape[axis] != wanted.shape[axis]) return HUGE_VAL;
      }
      const bool in_place = home.last_pass == wanted.first_pass;
      if (in_place && is_needed[&home - homes.data()]) return HUGE_VAL;
      const double together = size(bounding(home.shape, wanted.shape));
      const auto [smaller, larger] = std::minmax({size(home.shape), size(wanted.shape)});
      if (together > (in_place ? std::min(1.25 * larger, smaller + larger) : 1.25 * smaller)) return HUGE_VAL;
      return together - size(home.shape) + (in_place ? 0 : size(wanted.shape));
    };
    auto home = std::ranges::min_element(homes, {}, price);
    if (home == homes.end() || price(*home) == HUGE_VAL) home = homes.insert(homes.end(), wanted);
    home->shape = bounding(home->shape, wanted.shape);
    home->last_pass = wanted.last_pass;
    schedule.home_of[port.outer] = static_cast<int>(home - homes.begin());
  });
}

/// A home lies where the shares of its first reader do, or else those of its writer. Other passes reach it
/// through the exchange.
Partition spread(const Schedule& schedule, int index) {
  const Home& home = schedule.homes[index];
  for (const bool written : {false, true}) {
    for (const Pass& pass : schedule.passes) {
      for (const Port& port : pass.ports) {
        if (port.written != written || schedule.home_of[port.outer] != index) continue;
        if (!keeps_to_its_tile(pass, port)) continue;
        return boxes_in(pass, port.array).mapped([&](int axis, Range range) {
          if (range.end == schedule.arrays[port.outer].shape[axis]) range.end = home.shape[axis];
          return range;
        });
      }
    }
  }
  const Shape ones(home.shape.size(), 1);
  return {box_of(home.shape), ones, ones, schedule.ranks};
}

/// Takes the last tiles of the pass that writes it, which then ends with no download for the next to wait on.
void put_on_card(Home& home, const Pass& writer, const Setting& setting, Index offset, Index budget) {
  const Shape domain = setting.windowed(writer.domain);
  int axis = 0;
  while (axis + 1 < writer.job.rank() && domain[axis] == 1) ++axis;
  const Box all = box_of(setting.windowed(home.shape));
  const Index length = all.end[axis];
  const Index slice = all.size() / length * size_of(home.type);
  const Index cut = length - std::min(length, (budget - offset) / aligned(1) * aligned(1) / slice);
  home.device_part = with_range(all, axis, cut, length);
  home.card_offset = offset;
  home.own = intersect(home.own, with_range(all, axis, 0, cut));
  home.borrowed = intersect(home.borrowed, with_range(all, axis, 0, cut));
}

}  // namespace

void place_in_memory(Schedule& schedule, const Setting& setting, Index card_budget) {
  share_homes(schedule, setting);
  std::vector<Home*> by_size;
  for (Home& home : schedule.homes) {
    home.own = box_of(setting.windowed(home.shape));
    home.device_part = home.borrowed = with_range(home.own, 0, 0, 0);
    if (setting.ranks > 1) home.boxes = spread(schedule, static_cast<int>(by_size.size()));
    by_size.push_back(&home);
  }
  const auto host_bytes = [](const Home* home) { return home->own.size() * size_of(home->type); };
  std::ranges::stable_sort(by_size, std::greater<>(), host_bytes);
  for (Home* home : by_size) borrow(*home, schedule, setting);
  // The card saves most where it also saves host memory.
  std::ranges::stable_sort(by_size, std::greater<>(), host_bytes);
  for (const int array : schedule.common_arrays())
    std::stable_partition(by_size.begin(), by_size.end(),
                          [&](const Home* home) { return home == &schedule.homes[schedule.home_of[array]]; });
  for (Home* home : by_size) {
    Index& on_card = home->kept ? schedule.kept_card_bytes : schedule.card_bytes;
    if (setting.device_arrays) {
      // What it has borrowed is on the card already.
      home->card_offset = on_card;
      Index room = card_budget - schedule.card_bytes - schedule.kept_card_bytes;
      if (home->kept) room = std::min(room, setting.keepable_on_card - on_card);
      if (bytes_of(home->own, home->type) <= room) std::swap(home->own, home->device_part);
    } else if (card_budget > schedule.card_bytes && !home->kept &&
               !schedule.passes[std::min<Index>(home->last_pass, std::ssize(schedule.passes) - 1)]
                    .is_constant())
      put_on_card(*home, schedule.passes[home->first_pass], setting, schedule.card_bytes, card_budget);
    on_card += bytes_of(home->device_part, home->type);
    Index bytes = home->boxes.empty() ? bytes_of(home->own, home->type) : 0;
    if (!home->boxes.empty() && home->lender < 0)
      bytes = bytes_of(home->boxes[home->boxes.fullest()], home->type);
    Index& used = home->kept ? schedule.kept_bytes : schedule.home_bytes;
    home->offset = used;
    used += bytes;
  }
}

Index room_for_common(const Schedule& schedule, Index most) {
  Index bytes = 0;
  for (const int array : schedule.common_arrays()) bytes += aligned(schedule.arrays[array].bytes());
  return bytes <= most ? bytes : 0;
}

void find_strides_on_card(Schedule& schedule, const Setting& setting) {
  const auto strides_of = [&](int array) {
    const Endpoint& endpoint = *schedule.endpoint(array, setting);
    return endpoint.aligned_on_device ? endpoint.strides : Shape();
  };
  for (Pass& pass : schedule.passes) {
    for (Port& port : pass.ports) {
      const int index = schedule.home_of[port.outer];
      const Home* home = index >= 0 ? &schedule.homes[index] : nullptr;
      if (home == nullptr) {
        port.strides = strides_of(port.outer);
      } else if (home->device_part.shape() == home->shape) {
        port.strides = dense_strides(home->shape, size_of(home->type));
      } else if (home->borrowed.shape() == home->shape && home->borrowed_strides.empty()) {
        port.strides = strides_of(home->lender);
      }
    }
  }
}

void place_on_disk(Schedule& schedule, const Setting& setting) {
  const int end = static_cast<int>(schedule.passes.size());
  for_each_intermediate(schedule, [&](const Port& port, Home home) {
    schedule.home_of[port.outer] = static_cast<int>(schedule.homes.size());
    // The two homes of a carried array take turns, so either may hold its last values.
    if (home.kept || std::ranges::count(schedule.carries, port.outer, &Carry::current) != 0)
      home.last_pass = end;
    home.scratch_block = home.shape;
    schedule.homes.push_back(std::move(home));
  });
  struct Slot {
    Index bytes = 0;
    int last_pass = 0;
    std::vector<Home*> homes{};
  };
  std::vector<Slot> slots;
  for (int index = 0; index < std::ssize(schedule.homes); ++index) {
    Home& home = schedule.homes[index];
    if (setting.ranks > 1 && setting.scratch == Scratch::per_rank) home.boxes = spread(schedule, index);
    const Index values = home.boxes.empty() ? product(home.shape) : home.boxes[home.boxes.fullest()].size();
    const auto free =
        std::ranges::find_if(slots, [&](const Slot& slot) { return slot.last_pass < home.first_pass; });
    Slot& slot = free != slots.end() && !home.kept ? *free : slots.emplace_back();
    slot.bytes = std::max(slot.bytes, round_up(values * size_of(home.type), 4 * KiB));
    slot.last_pass = home.last_pass;
    slot.homes.push_back(&home);
  }
  for (const Slot& slot : slots) {
    for (Home* home : slot.homes) home->offset = schedule.scratch_bytes;
    schedule.scratch_bytes += slot.bytes;
  }
}

void cut_scratch(Schedule& schedule) {
  for (const Pass& pass : schedule.passes) {
    for (const Port& port : pass.ports) {
      const int home = schedule.home_of[port.outer];
      if (home < 0 || (port.written && !schedule.small_blocks)) continue;
      Shape& block = schedule.homes[home].scratch_block;
      for (std::size_t axis = 0; axis < block.size(); ++axis) {
        const Index pitch = pass.reach[port.array][axis].pitch;
        if (pitch > 0) block[axis] = std::min(block[axis], pass.tile[axis] * pitch);
      }
    }
  }
  for (const auto [current, next, loop] : schedule.carries)
    schedule.homes[schedule.home_of[next]].scratch_block =
        schedule.homes[schedule.home_of[current]].scratch_block;
}

void guard_inputs(Schedule& schedule, const Setting& setting) {
  for (std::size_t out = 0; out < schedule.outputs.size(); ++out) {
    for (std::size_t in = 0; in < schedule.inputs.size(); ++in) {
      const int input = schedule.inputs[in];
      const int output = schedule.outputs[out];
      const int written = schedule.writer[output];
      if (!setting.inputs[in].may_alias(setting.outputs[out]) || schedule.last_reader[input] < written)
        continue;
      const Pass& pass = schedule.passes[written];
      const auto is_safe = [&](const Port& port) {
        return (port.outer != input && port.outer != output) || keeps_to_its_tile(pass, port);
      };
      if (schedule.last_reader[input] == written && setting.aliases_align &&
          std::ranges::all_of(pass.ports, is_safe))
        continue;
      copy_out_last(schedule, out);
      schedule.pays_for_aliases = true;
    }
  }
}

}  // namespace bigfft::detail
