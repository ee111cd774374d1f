#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "expr/block_loops.hpp"
#include "operations/program/draft.hpp"

namespace bigfft::detail {

/// Works out the spectra's formulas for one low mode and for its mirror images. The spectrum of a real field
/// has the conjugate value at -k.
class Draft::ModeTrial {
 public:
  ModeTrial(const Draft& draft, std::span<const double> arguments)
      : entries_(draft.entries_), arguments_(arguments), halved_(draft.grid_.halved_axis()) {
    const Shape shape = draft.grid_.shape_of(Domain::spectrum);
    mode_.resize(shape.size());
    for (const Transform& step : draft.grid_.forward()) {
      if (step.is_dft()) mirrored_ |= only(step.axis);
      mode_[step.axis] = std::min<Index>(step.axis + 1, (shape[step.axis] - 1) / 2);
    }
  }

  bool finds_complex_field() {
    if (are_unlike(inverted({1, 0, false}), inverted({-1, 0, true}))) return true;
    // A formula need not hold below 0 on the halved axis, so there it counts only if the sign plays no part.
    Values above = inverted({1, 1, false});
    const Values below = inverted({1, -1, false});
    for (std::size_t i = 0; i < above.size(); ++i) above[i] = above[i] == below[i] ? above[i] : std::nullopt;
    return are_unlike(above, inverted({-1, -1, true}));
  }

  bool finds_lopsided_reduction() const {
    return are_unlike(given_to(Entry::reduce, {1, 1, false}), given_to(Entry::reduce, {-1, -1, true}));
  }

 private:
  /// Empty if it follows from an input, whose symmetry is not known.
  using Value = std::optional<std::complex<double>>;
  using Values = std::vector<Value>;
  struct Image {
    int sign = 1;
    int halved_sign = 1;
    bool conjugates = false;
  };

  static bool are_unlike(const Values& values, const Values& mirrored) {
    constexpr double rounding = 1e-10;
    return !std::ranges::equal(values, mirrored, [](const Value& a, const Value& b) {
      return !a || !b || !(std::abs(*a - std::conj(*b)) > rounding * std::abs(*a));
    });
  }

  Value evaluate(const expr::Expr& value, const Values& arrays, const Image& image) const {
    constexpr double any_number = 0.7;
    std::unordered_map<const expr::Node*, double> found{{nullptr, 0}};
    bool is_known = true;
    const auto value_of = [&](const expr::Node& node) -> double {
      const auto& [a, b, c] = node.operands;
      if (node.op == expr::Op::constant) return node.value;
      if (node.op == expr::Op::convert) return found[a.get()];
      if (node.op > expr::Op::convert)
        return expr::apply_to_numbers(node.op, {found[a.get()], found[b.get()], found[c.get()]});
      if (node.op == expr::Op::number)
        return node.which < std::ssize(arguments_) ? arguments_[node.which] : any_number;
      if (node.op == expr::Op::index) {
        const int axis = static_cast<int>(node.which);
        return static_cast<double>(mode_[axis] * (axis == halved_        ? image.halved_sign
                                                  : has(mirrored_, axis) ? image.sign
                                                                         : 1));
      }
      is_known &= arrays[node.which].has_value();
      const std::complex<double> element = arrays[node.which].value_or(0);
      return node.op == expr::Op::input_real ? element.real() : element.imag();
    };
    expr::for_each_node({&value, 1}, [&](const expr::Node& node) { found[&node] = value_of(node); });
    if (!is_known) return std::nullopt;
    return std::complex(found[value.real_part().get()], found[value.imaginary_part().get()]);
  }

  Values inverted(const Image& image) const { return given_to(Entry::inverse, image); }

  /// The spectra's values that the entries of one kind take. A loop has two rounds.
  Values given_to(Entry::Kind kind, const Image& image) const {
    Values arrays(entries_.size());
    Values given;
    std::vector<std::size_t> carries;
    std::size_t loop_start = 0;
    bool repeats = false;
    for (std::size_t at = 0; at < entries_.size(); ++at) {
      const Entry& entry = entries_[at];
      if (entry.kind == Entry::forward)
        arrays[at] = std::polar(1.0, (image.conjugates ? -1 : 1) * static_cast<double>(at + 1));
      if (entry.kind == Entry::formula || entry.kind == Entry::carry)
        arrays[at] = evaluate(entry.values[0], arrays, image);
      if (entry.kind == kind && (kind == Entry::inverse || entry.port.is_spectrum)) {
        for (const expr::Expr& value : entry.values) given.push_back(evaluate(value, arrays, image));
      }
      if (entry.kind == Entry::carry) carries.push_back(at);
      if (entry.kind == Entry::loop_start) loop_start = at;
      if (entry.kind != Entry::loop_end) continue;
      const Values last = arrays;
      for (const std::size_t carry : carries) arrays[carry] = evaluate(entries_[carry].next[0], last, image);
      repeats = !repeats;
      if (repeats) {
        at = loop_start;
      } else {
        carries.clear();
      }
    }
    return given;
  }

  const std::vector<Entry>& entries_;
  std::span<const double> arguments_;
  int halved_;
  Shape mode_;
  AxisSet mirrored_ = 0;
};

bool Draft::inverts_complex_field(std::span<const double> arguments) const {
  return ModeTrial(*this, arguments).finds_complex_field();
}

bool Draft::gathers_lopsided_spectrum(std::span<const double> arguments) const {
  return ModeTrial(*this, arguments).finds_lopsided_reduction();
}

}  // namespace bigfft::detail
