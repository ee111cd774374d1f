#pragma once

#include <atomic>

#include "stores/file.hpp"
#include "stores/store.hpp"

namespace bigfft::detail {

/// An array in a file, as blocks in C order that are each dense. With one block it is a plain array.
class FileStore : public Store {
 public:
  /// `element` is the size of a value, if that is not of the views' type.
  FileStore(const File& file, Index offset, Shape shape, Shape block, Index element = 0);

  Pieces read(const View& buffer) override;
  void write(const Pieces& pieces) override;

 protected:
  /// Hands each range of the file that the pieces fill to `write_run`, in the file's order.
  void write_runs(const Pieces& pieces, const std::function<void(Index, std::span<iovec>)>& write_run);

 private:
  Index element_of(const View& view) const { return element_ > 0 ? element_ : size_of(view.type); }
  template <class Body>
  void for_each_run(const View& view, const Body& body) const;

  const File& file_;
  Index offset_;
  Shape shape_;
  Shape block_;
  Index element_;
  std::atomic<Index> unsynced_run_ = 0;
};

}  // namespace bigfft::detail
