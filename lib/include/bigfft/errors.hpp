#pragma once

#include <stdexcept>
#include <string>

#include <bigfft/types.hpp>

namespace bigfft {

/// The base of all the library's exceptions; thrown itself when CUDA, FFTW or MPI fails. A message writes the
/// name of a `Parameter` between backticks, so that a front end can spell it in its own way.
class BIGFFT_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The request was refused: its arguments or its input data are at fault.
class BIGFFT_API InvalidArgument : public Error {
 public:
  using Error::Error;
};

/// An output is there already, and only `force` replaces it.
class BIGFFT_API OutputExists : public InvalidArgument {
 public:
  explicit OutputExists(const std::string& path)
      : InvalidArgument(path + " exists; choose another name, or replace it with `force`"),
        length_(path.size()) {}
  std::string path() const { return {what(), length_}; }

 private:
  std::size_t length_;
};

enum class Budget { device, host };

class BIGFFT_API BudgetTooSmall : public InvalidArgument {
 public:
  BudgetTooSmall(const std::string& message, Budget budget, Index smallest, Index recommended = 0)
      : InvalidArgument(message),
        budget_(budget),
        smallest_(smallest),
        recommended_(recommended > smallest ? recommended : smallest) {}
  Budget budget() const { return budget_; }
  /// The smallest value that works, in bytes: a whole number of KiB.
  Index smallest() const { return smallest_; }
  /// The smallest with which the job should not take many times as long as it could.
  Index recommended() const { return recommended_; }

 private:
  Budget budget_;
  Index smallest_;
  Index recommended_;
};

/// Memory within the budget was not there to be had when planning.
class BIGFFT_API OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// A read, a write or a sync failed, or the disk has no room.
class BIGFFT_API IoError : public Error {
 public:
  using Error::Error;
};

/// For a Monitor to throw. MPI ranks get it when another rank's Monitor threw it.
class BIGFFT_API Cancelled : public Error {
 public:
  using Error::Error;
};

/// A job on files that was cancelled, and whose progress is saved.
class BIGFFT_API Paused : public Cancelled {
 public:
  using Cancelled::Cancelled;
};

}  // namespace bigfft
