#include "server.hpp"

#include <link.h>
#include <pthread.h>

#include <algorithm>
#include <cfenv>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <map>

#include <bigfft/bigfft.hpp>

#include "settings.hpp"
#include "support/text.hpp"

namespace bigfft::fftw {
namespace {

/// The program may trap on overflow and the like, as Fortran's often do. bigfft's planner and threads must
/// not.
class WithoutTraps {
 public:
  WithoutTraps() { std::feholdexcept(&saved_); }
  WithoutTraps(const WithoutTraps&) = delete;
  WithoutTraps& operator=(const WithoutTraps&) = delete;
  ~WithoutTraps() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

struct Planned {
  Request request;
  Plan plan;
};

struct Served : Planned {
  Handle handle;
  NewArrays arrays;
  /// It was executed while a served plan was running. The program's own threads keep the cores busy, then.
  bool is_crowded = false;
};

/// FFTW has one for each precision.
struct Planner {
  std::recursive_mutex mutex;
  /// Many programs make the same plan anew for each transform. The newest is first.
  std::list<Planned> recent;
};

struct Server {
  explicit Server(Settings given) : settings(std::move(given)), is_open(settings.usable) {}

  const Settings settings;
  std::atomic<bool> is_open;
  std::array<Planner, 2> planners;

  /// Guards the next three.
  std::mutex context_mutex;
  std::optional<Context> context;
  std::array<bool, 2> uses_context{};  ///< For each precision.
  bool has_had_context = false;

  /// Guards the rest.
  std::mutex mutex;
  std::map<Handle, Served> served;
  Served* running = nullptr;
  std::condition_variable finished;
};

std::atomic<Index> served_count = 0;
std::atomic<Index> declined_count = 0;

void restart_in_child();

/// Never destroyed: the program may use FFTW until its very end.
Server*& current_server() {
  static Server* server = [] {
    auto* first = new Server(read_settings());
    // To be counted, every execution must come here.
    if (first->settings.verbosity > 0) {
      for (std::atomic<int>& count : interest) ++count;
    }
    pthread_atfork(nullptr, nullptr, restart_in_child);
    return first;
  }();
  return server;
}

Server& server() { return *current_server(); }

/// A forked child has neither bigfft's threads nor its GPU, so FFTW runs the plans that it inherits.
void restart_in_child() {
  Settings settings = server().settings;
  if (server().has_had_context) settings.options.backend = Backend::cpu;
  current_server() = new Server(settings);
  served_count = declined_count = 0;
}

[[gnu::constructor]] void start() { server(); }

[[gnu::destructor]] void report_counts() {
  if (server().settings.verbosity == 0) return;
  std::fprintf(stderr, "bigfft: served %lld, declined %lld\n", static_cast<long long>(served_count),
               static_cast<long long>(declined_count));
}

Planner& planner_of(Precision precision) { return server().planners[static_cast<int>(precision)]; }

void explain(const Request& request, const char* reason) {
  if (server().settings.verbosity < 2) return;
  Shape shape;
  for (const Dimension& axis : request.axes) shape.push_back(axis.n);
  std::fprintf(stderr, "bigfft: leaving %s to FFTW: %s\n", detail::shape_text(shape).c_str(), reason);
}

Plan plan_in_context(const Request& request) {
  const Problem problem = request.problem();
  Server& state = server();
  const std::scoped_lock lock(state.context_mutex);
  state.has_had_context = state.uses_context[static_cast<int>(request.precision)] = true;
  try {
    if (!state.context) state.context.emplace(state.settings.options);
  } catch (const Error& error) {
    state.is_open = false;
    report_unusable(error.what());
    throw;
  }
  Plan plan = state.context->plan(problem);
  // This runs before CUDA shuts down. What the program executes or destroys after that is FFTW's alone.
  static std::once_flag once;
  std::call_once(once, [] { std::atexit([] { server().is_open = false; }); });
  return plan;
}

Plan plan_for(const Request& request) {
  constexpr std::size_t most_recent = 8;
  std::list<Planned>& recent = planner_of(request.precision).recent;
  if (const auto known = std::ranges::find(recent, request, &Planned::request); known != recent.end()) {
    recent.splice(recent.begin(), recent, known);
  } else {
    recent.push_front({request, plan_in_context(request)});
    if (recent.size() > most_recent) recent.pop_back();
  }
  return recent.front().plan;
}

/// Returns false only while the input is as it was.
bool run(const Planned& planned, const NewArrays& arrays) {
  const WithoutTraps guard;
  try {
    planned.plan.execute(Input(arrays.input), Output(arrays.output));
    return true;
  } catch (const InvalidArgument& refusal) {
    explain(planned.request, refusal.what());
  } catch (const std::exception& error) {
    if (!planned.request.keeps_input()) {
      // FFTW's interface has no way to report this, and to go on would be to give a wrong result.
      std::fprintf(stderr, "bigfft: a transform failed while it was overwriting its input: %s\n",
                   error.what());
      std::abort();
    }
    explain(planned.request, error.what());
  }
  return false;
}

bool try_to_serve(Handle plan, const std::optional<NewArrays>& new_arrays) {
  Server& state = server();
  std::unique_lock lock(state.mutex);
  const auto found = state.served.find(plan);
  if (found == state.served.end() || !state.is_open) return false;
  Served& entry = found->second;
  if (state.running != nullptr) entry.is_crowded = state.running->is_crowded = true;
  const NewArrays arrays = new_arrays.value_or(entry.arrays);
  if (entry.is_crowded || arrays.family != entry.request.family ||
      (arrays.input == arrays.output) != entry.request.in_place)
    return false;
  state.running = &entry;
  lock.unlock();
  const bool done = run(entry, arrays);
  lock.lock();
  state.running = nullptr;
  state.finished.notify_all();
  return done;
}

template <class Predicate>
void withdraw_if(const Predicate& is_chosen) {
  Server& state = server();
  std::map<Handle, Served> withdrawn;
  std::unique_lock lock(state.mutex);
  state.finished.wait(lock, [&] { return state.running == nullptr || !is_chosen(*state.running); });
  for (auto next = state.served.begin(); next != state.served.end();) {
    const auto entry = next++;
    if (!is_chosen(entry->second)) continue;
    --interest_in(entry->first);
    withdrawn.insert(state.served.extract(entry));
  }
}

struct Addresses {
  std::uintptr_t begin;
  std::uintptr_t size = 0;

  bool has(std::uintptr_t address) const { return address - begin < size; }
};

/// The loaded segment that holds an address.
Addresses segment_of(std::uintptr_t address) {
  Addresses found{address};
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* result) {
        auto& sought = *static_cast<Addresses*>(result);
        for (int i = 0; i < object->dlpi_phnum; ++i) {
          const auto& header = object->dlpi_phdr[i];
          const Addresses segment{object->dlpi_addr + header.p_vaddr, header.p_memsz};
          if (header.p_type != PT_LOAD || !segment.has(sought.begin)) continue;
          sought = segment;
          return 1;
        }
        return 0;
      },
      &found);
  return found;
}

}  // namespace

bool is_from_bigfft(const void* caller) {
  static const Addresses code = segment_of(reinterpret_cast<std::uintptr_t>(&version));
  return code.has(reinterpret_cast<std::uintptr_t>(caller));
}

std::unique_lock<std::recursive_mutex> planner_lock(Precision precision) {
  return std::unique_lock(planner_of(precision).mutex);
}

void offer(Handle plan, void* input, void* output, const std::function<Request()>& describe) noexcept {
  Server& state = server();
  if (!state.is_open) return;
  const WithoutTraps guard;
  Request request;
  try {
    request = describe();
    if (!request.is_large(state.settings.min_size)) return;
    Served entry{{request, plan_for(request)}, plan, {request.family, input, output}};
    const std::scoped_lock lock(state.mutex);
    state.served.emplace(plan, std::move(entry));
    ++interest_in(plan);
  } catch (const std::exception& error) {
    explain(request, error.what());
  }
}

void withdraw(Handle plan) noexcept {
  if (!may_serve(plan) || !server().is_open) return;
  withdraw_if([plan](const Served& entry) { return entry.handle == plan; });
}

void withdraw_all(Precision precision) noexcept {
  Server& state = server();
  if (!state.is_open) return;
  withdraw_if([precision](const Served& entry) { return entry.request.precision == precision; });
  planner_of(precision).recent.clear();
  const std::scoped_lock lock(state.context_mutex);
  state.uses_context[static_cast<int>(precision)] = false;
  if (std::ranges::count(state.uses_context, true) == 0) state.context.reset();
}

bool serve(Handle plan, const std::optional<NewArrays>& arrays, const void* caller) noexcept {
  if (is_from_bigfft(caller)) return false;
  const bool done = try_to_serve(plan, arrays);
  ++(done ? served_count : declined_count);
  return done;
}

}  // namespace bigfft::fftw
