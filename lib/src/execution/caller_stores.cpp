#include "execution/caller_stores.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <typeinfo>

#include <bigfft/errors.hpp>

#include "support/text.hpp"

namespace bigfft::detail {
namespace {

class CallerStore : public Store {
 public:
  CallerStore(ArrayStore& store, const Argument& argument, const std::vector<int>& caller_axes)
      : store_(store),
        argument_(argument),
        caller_axes_(caller_axes),
        job_axes_(inverse_order(caller_axes)) {}

  Pieces read(const View& buffer) override {
    naming_errors([&] { store_.read(in_store(callers_box(buffer.box)), buffer.data); });
    if (argument_.type != buffer.type) widen(buffer);
    return prepare(buffer);
  }

  Pieces prepare(const View& buffer) override {
    return {
        permuted(dense_view(buffer.data, buffer.type, callers_box(buffer.box), buffer.place), caller_axes_)};
  }

  void write(const Pieces& pieces) override {
    for (const View& piece : pieces)
      naming_errors([&] { store_.write(in_store(callers_box(piece.box)), piece.data); });
  }

  std::optional<Type> integers() const override {
    return is_integer(argument_.type) ? std::optional(argument_.type) : std::nullopt;
  }

 private:
  Box callers_box(const Box& box) const { return {picked(box.begin, job_axes_), picked(box.end, job_axes_)}; }

  Box in_store(const Box& box) const {
    return argument_.layer ? stacked(box, *argument_.layer, *argument_.layer + 1) : box;
  }

  /// Makes values of the buffer's type from the narrower ones at its start.
  void widen(const View& buffer) const {
    const Index from_size = size_of(argument_.type);
    const Index to_size = size_of(buffer.type);
    with_number(argument_.type, [&]<class From>(From) {
      with_precision(buffer.type, [&]<class To>(To) {
        for (Index at = buffer.box.size(); at-- > 0;) {
          std::array<From, 2> from{};
          std::memcpy(from.data(), buffer.data + at * from_size, sizeof(From));
          if (is_complex(argument_.type))
            std::memcpy(&from[1], buffer.data + at * from_size + sizeof(From), sizeof(From));
          const std::array<To, 2> to{static_cast<To>(from[0]), static_cast<To>(from[1])};
          std::memcpy(buffer.data + at * to_size, to.data(), sizeof(To));
          if (is_complex(buffer.type))
            std::memcpy(buffer.data + at * to_size + sizeof(To), &to[1], sizeof(To));
        }
      });
    });
  }

  /// An exception of the caller's own type reaches the caller as it is.
  template <class Work>
  void naming_errors(const Work& work) const {
    try {
      work();
    } catch (const Error& error) {
      const std::string message = fmt::format("the {}: {}", argument_.name, error.what());
      if (typeid(error) == typeid(InvalidArgument)) throw InvalidArgument(message);
      if (typeid(error) == typeid(IoError)) throw IoError(message);
      throw;
    }
  }

  ArrayStore& store_;
  const Argument& argument_;
  const std::vector<int>& caller_axes_;
  std::vector<int> job_axes_;
};

}  // namespace

StoreUse::StoreUse(const Call& call) {
  const auto is_in_place = [&](const Argument& output) {
    return output.is_first_input && output.chunks && !call.inputs.empty() && call.inputs[0].chunks &&
           call.inputs[0].shape == output.shape && call.inputs[0].type == output.type;
  };
  for (const bool written : {false, true}) {
    const std::vector<Argument>& arguments = written ? call.outputs : call.inputs;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const bool is_alias =
          written ? is_in_place(arguments[i]) : i == 0 && std::ranges::any_of(call.outputs, is_in_place);
      if (const std::optional<Shape>& chunks = arguments[i].chunks)
        add(call, written, i, *chunks, is_alias ? std::optional(0) : std::nullopt);
    }
  }
}

StoreUse::StoreUse(const Call& call, std::span<const Input> inputs, std::span<const Output> outputs) {
  // Each layer of a stack is an array of its own.
  const auto find = [](const auto& pointers, const std::vector<Argument>& arguments, ArrayStore* store,
                       const Argument& like) -> std::optional<int> {
    for (int i = 0; i < std::ssize(pointers); ++i) {
      if (pointers[i].store == store && arguments[i].layer == like.layer) return i;
    }
    return std::nullopt;
  };
  const auto alias_of = [&](ArrayStore* store, const Argument& like) {
    return find(outputs, call.outputs, store, like) ? find(inputs, call.inputs, store, like) : std::nullopt;
  };
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (ArrayStore* store = inputs[i].store)
      add(call, false, i, store->chunks(), alias_of(store, call.inputs[i]));
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    ArrayStore* store = outputs[i].store;
    if (store == nullptr) continue;
    const Argument& output = call.outputs[i];
    if (const Argument& first = call.outputs[find(outputs, call.outputs, store, output).value()];
        &first != &output) {
      throw InvalidArgument(
          fmt::format("the {} and the {} are the same store; give each its own", first.name, output.name));
    }
    const std::optional<int> alias = alias_of(store, output);
    if (alias && (call.inputs[*alias].shape != output.shape || call.inputs[*alias].type != output.type)) {
      throw InvalidArgument(
          fmt::format("the {} and the {} differ in shape or type, so they cannot be one store",
                      call.inputs[*alias].name, output.name));
    }
    add(call, true, i, store->chunks(), alias);
  }
}

void StoreUse::add(const Call& call, bool written, std::size_t index, const Shape& chunks,
                   std::optional<int> alias) {
  const Argument& argument = (written ? call.outputs : call.inputs)[index];
  if (call.on_device) {
    throw InvalidArgument(fmt::format("the {} is a store, but the plan is on_device", argument.name));
  }
  const Shape grain = chunks.empty() ? Shape() : grain_of(chunks, argument);
  stores_.push_back({written, index, picked(grain, call.job.caller_axes), alias});
}

bool StoreUse::aliased() const {
  return std::ranges::any_of(stores_, [](const Stored& stored) { return stored.alias.has_value(); });
}

Setting StoreUse::applied_to(Setting setting) const {
  for (const auto& [written, index, grain, alias] : stores_) {
    Endpoint& endpoint = (written ? setting.outputs : setting.inputs)[index];
    endpoint = {.is_file = true, .grain = grain};
    // Apart from the groups of arrays in memory, which have the numbers of inputs.
    if (alias) endpoint.alias_group = static_cast<int>(setting.inputs.size()) + *alias;
  }
  setting.aliases_certain |= aliased();
  return setting;
}

Shape grain_of(const Shape& chunks, const Argument& argument) {
  if (chunks.empty()) return Shape(argument.shape.size(), 1);
  Shape grain(chunks.begin() + (argument.layer ? 1 : 0), chunks.end());
  if (grain.size() != argument.shape.size() || std::ranges::min(chunks) < 1) {
    throw InvalidArgument(fmt::format("the chunks {} of the {} do not suit its shape {}", shape_text(chunks),
                                      argument.name, shape_text(argument.shape)));
  }
  std::ranges::transform(grain, argument.shape, grain.begin(), std::ranges::min);
  return grain;
}

std::unique_ptr<Store> open_store(ArrayStore& store, const Argument& argument,
                                  const std::vector<int>& caller_axes) {
  return std::make_unique<CallerStore>(store, argument, caller_axes);
}

}  // namespace bigfft::detail
