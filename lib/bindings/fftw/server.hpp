#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <functional>
#include <mutex>

#include "request.hpp"

// A program always holds FFTW's own plan, made with its own flags, so every function of FFTW works on it. For
// a large one, bigfft keeps a plan beside it, and runs that instead whenever it can.
//
// bigfft's CPU engine uses FFTW's planner too. It does so only within the program's own calls to that
// planner, and under `planner_lock`, so the two never meet.
namespace bigfft::fftw {

using Handle = const void*;

/// `caller` is an entry point's return address.
bool is_from_bigfft(const void* caller);

/// To hold while FFTW makes or destroys a plan for the program, and for the next three functions.
std::unique_lock<std::recursive_mutex> planner_lock(Precision precision);

/// Puts a plan of bigfft's beside FFTW's, if the request suits it.
void offer(Handle plan, void* input, void* output, const std::function<Request()>& describe) noexcept;
void withdraw(Handle plan) noexcept;
/// Before `fftw_cleanup`, which also ends the plans that bigfft has made with FFTW.
void withdraw_all(Precision precision) noexcept;

struct NewArrays {
  Family family;
  void* input;
  void* output;
};

/// Executes the plan, on its own arrays if no others are given. If it returns false, FFTW must do that.
bool serve(Handle plan, const std::optional<NewArrays>& arrays, const void* caller) noexcept;

/// For each hash of a handle, how many reasons there are to call `serve`. A small plan finds none, and goes
/// on to FFTW without taking a lock.
inline std::array<std::atomic<int>, 1024> interest{};

inline std::atomic<int>& interest_in(Handle plan) {
  return interest[reinterpret_cast<std::uintptr_t>(plan) / alignof(std::max_align_t) % interest.size()];
}

inline bool may_serve(Handle plan) { return interest_in(plan).load(std::memory_order_relaxed) != 0; }

}  // namespace bigfft::fftw
