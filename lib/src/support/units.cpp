#include "support/units.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "support/text.hpp"

namespace bigfft::detail {
namespace {

/// It is multiple x 10^power of its base, which keeps short decimals exact.
struct Unit {
  char base;
  int power;
  std::string_view spellings;  ///< With OME's name first, and the symbol last.
  double multiple = 1;
};
constexpr std::array<Unit, 16> known_units{
    {{'m', -12, "picometer pm"},
     {'m', -10, "angstrom \u212b \u00e5 \u00c5"},
     {'m', -9, "nanometer nanometre nm"},
     {'m', -6, "micrometer micrometre micron \u00b5m \u03bcm \xb5m um"},
     {'m', -3, "millimeter millimetre mm"},
     {'m', -2, "centimeter centimetre cm"},
     {'m', -4, "inch inches", 254},
     {'m', 0, "meter metre m"},
     {'m', 3, "kilometer kilometre km"},
     {'m', 6, "megameter megametre Mm"},
     {'s', -9, "nanosecond ns"},
     {'s', -6, "microsecond \u00b5s \u03bcs us"},
     {'s', -3, "millisecond msec ms"},
     {'s', 0, "second sec s"},
     {'s', 0, "minute min", 60},
     {'s', 0, "hour hr h", 3600}}};

const Unit* find_unit(const std::string& unit) {
  if (unit.find(' ') != std::string::npos) return nullptr;
  std::string word = lower_case(unit);
  if (word.size() > 3 && word.ends_with('s')) word.pop_back();
  for (const std::string& spelling : {unit, word}) {
    for (const Unit& known : known_units) {
      if ((' ' + std::string(known.spellings) + ' ').find(' ' + spelling + ' ') != std::string::npos)
        return &known;
    }
  }
  return nullptr;
}

}  // namespace

std::string standard_unit(const std::string& unit) {
  const Unit* known = find_unit(unit);
  return known == nullptr ? "" : std::string(known->spellings.substr(0, known->spellings.find(' ')));
}

std::string unit_symbol(const std::string& unit) {
  const Unit* known = find_unit(unit);
  return known == nullptr ? unit : std::string(known->spellings.substr(known->spellings.rfind(' ') + 1));
}

std::optional<double> converted(double value, const std::string& from, const std::string& to) {
  const Unit* given = find_unit(from);
  const Unit* wanted = find_unit(to);
  if (given == nullptr || wanted == nullptr || given->base != wanted->base) return {};
  const double factor = std::pow(10.0, std::abs(given->power - wanted->power));
  const double multiples = value * given->multiple / wanted->multiple;
  return given->power > wanted->power ? multiples * factor : multiples / factor;
}

}  // namespace bigfft::detail
