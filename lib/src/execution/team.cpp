#include "execution/team.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <sstream>

#include <bigfft/errors.hpp>

#include "stores/memory_store.hpp"

namespace bigfft::detail {
namespace {

enum ErrorKind : char {
  budget = 'b',
  argument = 'a',
  memory = 'm',
  io = 'i',
  cancelled = 'c',
  library = 'l',
  foreign = 'f'
};

/// The kind of exception, the fields of a BudgetTooSmall, and the message.
std::string encode(const std::exception_ptr& error) {
  const auto text = [](ErrorKind kind, const char* message, Budget which = {}, Index smallest = 0,
                       Index recommended = 0) {
    return fmt::format("{} {} {} {} {}", static_cast<char>(kind), static_cast<int>(which), smallest,
                       recommended, message);
  };
  try {
    std::rethrow_exception(error);
  } catch (const BudgetTooSmall& thrown) {
    return text(budget, thrown.what(), thrown.budget(), thrown.smallest(), thrown.recommended());
  } catch (const InvalidArgument& thrown) {
    return text(argument, thrown.what());
  } catch (const OutOfMemory& thrown) {
    return text(memory, thrown.what());
  } catch (const std::bad_alloc&) {
    return text(memory, "out of host memory");
  } catch (const IoError& thrown) {
    return text(io, thrown.what());
  } catch (const Cancelled& thrown) {
    return text(cancelled, thrown.what());
  } catch (const Error& thrown) {
    return text(library, thrown.what());
  } catch (const std::exception& thrown) {
    return text(foreign, thrown.what());
  } catch (...) {
    return text(foreign, "an exception of an unknown type");
  }
}

[[noreturn]] void throw_decoded(const std::string& text, int rank) {
  std::istringstream stream(text);
  char kind = 0;
  int which = 0;
  Index smallest = 0;
  Index recommended = 0;
  stream >> kind >> which >> smallest >> recommended;
  const std::string cause = text.substr(static_cast<std::size_t>(stream.tellg()) + 1);
  const std::string message = rank == 0 ? cause : fmt::format("on rank {}: {}", rank, cause);
  switch (kind) {
    case budget:
      throw BudgetTooSmall(message, static_cast<Budget>(which), smallest, recommended);
    case argument:
      throw InvalidArgument(message);
    case memory:
      throw OutOfMemory(message);
    case io:
      throw IoError(message);
    case cancelled:
      throw Cancelled(message);
    default:
      throw Error(message);
  }
}

}  // namespace

Index exchange_bytes_for(int ranks, Index host_budget) {
  constexpr Index largest_element = 16;
  if (ranks == 1) return 0;
  Index message = std::min(4 * MiB, host_budget / 16 / exchange_buffers);
  if (const char* limit = std::getenv("BIGFFT_MPI_MESSAGE_BYTES"))
    message = std::min<Index>(message, std::atoll(limit));
  return exchange_buffers * std::max(largest_element, message / largest_element * largest_element);
}

std::unique_ptr<Store> Team::distribute(const Partition& /*boxes*/, const View& local) {
  return std::make_unique<MemoryStore>(Pieces{local});
}

void Team::supervise(Sweep& sweep, const std::function<void()>& tick) {
  while (!sweep.wait(std::chrono::milliseconds(10))) tick();
}

bool Team::run_on_calling_thread(Sweep& sweep, const std::function<void()>& lane) {
  lane();
  return sweep.failed();
}

void Team::together(const std::function<void()>& work) {
  together_any([&] {
    work();
    return false;
  });
}

bool Team::together_any(const std::function<bool()>& work) {
  if (size() == 1) return work();
  std::exception_ptr error;
  bool given = false;
  try {
    given = work();
  } catch (...) {
    error = std::current_exception();
  }
  const auto first = static_cast<int>(least(error ? rank() : size() + (given ? 0 : 1)));
  if (first >= size()) return first == size();
  const std::string text = gather(first == rank() ? encode(error) : "")[first];
  // The caller's own exception cannot travel, but its thrower should get it back.
  if (first == rank() && text[0] == foreign) std::rethrow_exception(error);
  throw_decoded(text, first);
}

void Team::require_same(const std::string& text, const std::string& complaint) {
  const Index differing = least(broadcast(text) != text ? rank() : size());
  if (differing < size())
    throw InvalidArgument(fmt::format("ranks 0 and {} differ: {}", differing, complaint));
}

}  // namespace bigfft::detail
