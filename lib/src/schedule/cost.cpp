#include "schedule/cost.hpp"

#include <algorithm>

#include "geometry/fast_size.hpp"
#include "geometry/view.hpp"
#include "schedule/shares.hpp"

namespace bigfft::detail {
namespace {

// A scattered read waits for the disk, where a scattered write only waits for the page cache.
constexpr LinkRate disk_read{2.2e9, 3e-5};
constexpr LinkRate disk_write{1.2e9, 2e-5};
constexpr LinkRate network{5e9, 2e-8};
constexpr double seconds_per_message = 5e-6;
constexpr double seconds_per_buffered_tile = 5e-5;
constexpr double unnoticed_calls = 200;

/// The seconds for which a pass keeps each stage busy.
struct StageLoad {
  double read = 0;
  double compute = 0;
  double write = 0;

  double sum() const { return read + compute + write; }
  /// The busiest stage sets the pace, once the first tile has reached it.
  double overlapped(double tiles, int lanes) const {
    const double pace = std::max({read, compute, write, sum() / lanes});
    return pace + (sum() - pace) / tiles;
  }
};

class PassCost {
 public:
  PassCost(const Schedule& schedule, const Pass& pass, const Setting& setting, Shape share)
      : schedule_(schedule),
        pass_(pass),
        setting_(setting),
        share_(std::move(share)),
        tiles_(static_cast<double>(Tiling(box_of(share_), pass.tile).count())) {}

  double on_engine(const EngineModel& engine, int lanes) const {
    const EngineRates& rates = engine.rates;
    StageLoad load;
    for (const Port& port : pass_.ports) {
      const Home* home = home_of(port);
      const double on_host = home == nullptr           ? (schedule_.device_arrays ? 0 : 1)
                             : schedule_.device_arrays ? home->fraction_in(home->own)
                                                       : 1 - home->fraction_in(home->device_part);
      (port.written ? load.write : load.read) +=
          on_host * (port.written ? rates.write : rates.read).seconds(bytes(port), run(port));
    }
    const Job& job = pass_.job;
    for (const Step& step : job.steps) {
      const double moved = bytes({step.outputs.empty() ? step.inputs[0] : step.outputs[0]});
      load.compute += moved / rates.step_bytes_per_second + tiles_ * rates.seconds_per_step;
      // Nearly as dear as a pass of its own would be.
      if (pass_.footprint.lane_bytes > rates.cache_bytes && step.as<Transform>() && &step != job.steps.data())
        load.compute += 0.8 * moved * (1 / rates.read.bytes_per_second + 1 / rates.write.bytes_per_second);
    }
    if (pass_.footprint.compute_seconds > 0) load.compute = tiles_ * pass_.footprint.compute_seconds;
    const double own_tiles = std::ceil(tiles_ / pass_.deal.engines);
    if (engine.has_card)
      return rates.seconds_per_pass + load.overlapped(own_tiles, lanes) * (own_tiles / tiles_);
    return rates.seconds_per_pass + load.sum() / tiles_ * std::ceil(own_tiles / lanes);
  }

  double through_buffers() const {
    StageLoad load{.compute = std::ceil(tiles_ / pass_.deal.engines) *
                              (pass_.inner->seconds + seconds_per_buffered_tile)};
    for (const Port& port : pass_.ports) {
      if (!port.buffer) continue;
      const LinkRate& link = !port.on_disk ? network : port.written ? disk_write : disk_read;
      (port.written ? load.write : load.read) +=
          link.seconds(bytes(port) * chunks_read_again(port), run(port));
    }
    load.write += static_cast<double>(pass_.traffic.messages) * seconds_per_message;
    if (pass_.traffic.leaves_lines)
      load.write += static_cast<double>(pass_.traffic.bytes) / network.bytes_per_second;
    // Reading and writing share the disk or the network.
    return StageLoad{load.read + load.write, load.compute}.overlapped(tiles_, pass_.lanes);
  }

  void add_disk_calls(Schedule& schedule, double runs) const {
    for (const Port& port : pass_.ports) {
      if (!port.on_disk) continue;
      const double moved = runs * bytes(port) * chunks_read_again(port);
      const double calls = moved / static_cast<double>(run(port));
      schedule.disk_calls += calls;
      schedule.surplus_calls += std::max(0.0, calls - moved / static_cast<double>(schedule.long_run));
    }
  }

 private:
  const Home* home_of(const Port& port) const {
    const int home = schedule_.home_of[port.outer];
    return home >= 0 ? &schedule_.homes[home] : nullptr;
  }

  double bytes(const Port& port) const { return static_cast<double>(pass_.bytes_through(port, share_)); }

  /// A tile with a halo ends within chunks, which its neighbours unpack too.
  double chunks_read_again(const Port& port) const {
    const Endpoint* endpoint = schedule_.endpoint(port.outer, setting_);
    if (port.written || endpoint == nullptr || endpoint->grain.empty()) return 1;
    const Shape part = pass_.shape_in(port.array, pass_.tile);
    double factor = 1;
    for (const int axis : listed(pass_.blocked)) {
      if (pass_.tile[axis] < pass_.domain[axis])
        factor *= 1 + static_cast<double>(endpoint->grain[axis] - 1) / static_cast<double>(part[axis]);
    }
    return factor;
  }

  Index run(const Port& port) const {
    const Array& array = schedule_.arrays[port.outer];
    const Index element = size_of(array.type);
    Shape part = pass_.shape_in(port.array, pass_.tile);
    Shape within = setting_.windowed(array.shape);
    if (const Home* home = home_of(port)) {
      within = home->scratch_block.empty() ? setting_.windowed(home->shape) : home->scratch_block;
    } else if (const Endpoint& endpoint = *schedule_.endpoint(port.outer, setting_);
               !endpoint.strides.empty()) {
      return run_bytes(part, endpoint.strides, element);
    } else if (endpoint.is_file && !endpoint.grain.empty() && product(endpoint.grain) > 1) {
      return std::max(product(endpoint.grain) * element,
                      run_bytes(part, dense_strides(within, element), element));
    }
    std::ranges::transform(part, within, part.begin(), std::ranges::min);
    return run_bytes(part, dense_strides(within, element), element);
  }

  const Schedule& schedule_;
  const Pass& pass_;
  const Setting& setting_;
  Shape share_;
  double tiles_;
};

/// How many times longer the host's cores take than for short transforms of fast lengths.
double slowdown_on_host(const Job& job) {
  double slowdown = 1;
  for (const Step& step : job.steps) {
    double factor = 4;
    if (const auto* fft = step.as<Transform>()) {
      const bool is_fast = fft->is_dft() && fast_size_above(fft->length) == fft->length;
      factor = is_fast && fft->length <= (fft->real ? 2048 : 1024) ? 1 : 12;
    } else if (const auto* pointwise = step.as<Pointwise>()) {
      factor = static_cast<double>(pointwise->formula.terms().size()) / 20;
    } else if (const auto* reduce = step.as<Reduce>()) {
      factor += static_cast<double>(reduce->reduction.formula.terms().size()) / 6;
    }
    slowdown = std::max(slowdown, factor);
  }
  return slowdown;
}

}  // namespace

double seconds_on_engines(const Schedule& schedule, const Pass& pass, const Setting& setting,
                          const EngineModel& engine) {
  const Box share = box_of(setting.windowed(largest_share(pass.shares)));
  const Deal& deal = pass.deal;
  const double seconds =
      deal.cut > 0
          ? PassCost(schedule, pass, setting, deal.for_engines(share).shape()).on_engine(engine, pass.lanes)
          : 0;
  if (!deal.on_host) return seconds;
  const PassCost on_host(schedule, *deal.on_host, setting, deal.for_host(share).shape());
  return std::max(seconds,
                  slowdown_on_host(pass.job) * on_host.on_engine(*engine.host, deal.sure_host_lanes()));
}

void predict_cost(Schedule& schedule, const Setting& setting, const EngineModel& engine) {
  // Host memory is not free either: the caller could have used it.
  constexpr double held_bytes_per_second = 1e10;
  schedule.seconds = static_cast<double>(schedule.arena_bytes + schedule.kept_bytes) / held_bytes_per_second;
  schedule.disk_calls = schedule.surplus_calls = 0;
  for (const Pass& pass : schedule.passes) {
    if (pass.is_constant()) continue;
    const PassCost cost(schedule, pass, setting, setting.windowed(largest_share(pass.shares)));
    const double runs = static_cast<double>(schedule.runs_of(pass)) * static_cast<double>(schedule.parts());
    schedule.seconds +=
        runs * (pass.inner ? cost.through_buffers() : seconds_on_engines(schedule, pass, setting, engine));
    cost.add_disk_calls(schedule, runs);
  }
}

double least_seconds_on_disk(const Schedule& schedule, const Setting& setting) {
  double seconds = 0;
  for (const Pass& pass : schedule.passes) {
    for (const Port& port : pass.ports) {
      const Endpoint* endpoint = schedule.endpoint(port.outer, setting);
      if (pass.is_constant() || (endpoint != nullptr && !endpoint->is_file)) continue;
      const Index bytes = product(setting.windowed(pass.shape_in(port.array, pass.domain))) *
                          size_of(pass.job.arrays[port.array].type);
      seconds += static_cast<double>(schedule.runs_of(pass)) * static_cast<double>(bytes) /
                 (port.written ? disk_write : disk_read).bytes_per_second;
    }
  }
  return seconds / schedule.ranks;
}

double weighted_seconds(const Schedule& schedule) {
  constexpr double seconds_per_surplus_call = 1e-4;
  return schedule.seconds +
         std::max(0.0, schedule.surplus_calls - unnoticed_calls) * seconds_per_surplus_call;
}

double share_of_calls(const Schedule& schedule) {
  const double seconds = std::max(0.0, schedule.disk_calls - unnoticed_calls) * disk_read.seconds_per_run;
  return (seconds + weighted_seconds(schedule) - schedule.seconds) / weighted_seconds(schedule);
}

}  // namespace bigfft::detail
