#pragma once

#include <map>

#include "convert.hpp"

namespace bigfft::python {

/// Borrows a `Store` of `_stores.py`.
class BorrowedStore : public ArrayStore {
 public:
  BorrowedStore(nb::handle store, Type type)
      : store_(store), type_(type), chunks_(get<Shape>(store, "chunks")) {}

  Shape chunks() const override { return chunks_; }
  void read(const Box& box, void* values) override { call("read", box, values); }
  void write(const Box& box, const void* values) override { call("write", box, const_cast<void*>(values)); }

 private:
  void call(const char* method, const Box& box, void* values) const {
    const Callback callback;
    store_.attr(method)(to_python(SpectralTile{values, type_, box}));
  }

  nb::handle store_;
  Type type_;
  Shape chunks_;
};

/// One for each object, so that the library sees which arrays are the same.
using BorrowedStores = std::map<PyObject*, BorrowedStore>;

}  // namespace bigfft::python
