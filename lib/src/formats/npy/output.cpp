#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/npy/npy.hpp"

namespace bigfft::detail::formats::npy {
namespace {

class NpyOutput : public OutputArray {
 public:
  using OutputArray::OutputArray;

  Index create(const File& file, const std::filesystem::path& /*folder*/) const override {
    constexpr Index offset = 4 * KiB;
    constexpr Index length = offset - 10;
    const std::string fields = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({},), }}",
                                           description().number.code(), fmt::join(description().shape, ", "));
    const std::string version_and_length{1, 0, static_cast<char>(length % 256),
                                         static_cast<char>(length / 256)};
    const std::string header = fmt::format("{}{}{:{}}\n", magic, version_and_length, fields, length - 1);
    file.write(0, std::as_bytes(std::span(header)));
    return offset;
  }
};

}  // namespace

std::unique_ptr<OutputArray> describe_output(OutputDescription output, std::vector<std::string>& warnings) {
  if (output.spectrum) {
    warnings.push_back(
        fmt::format("NPY cannot hold a spectrum's attributes, so an inverse of {} must be told its --real, "
                    "--dims, --axes, --norm, --shift and --kind",
                    output.path.string()));
  }
  return std::make_unique<NpyOutput>(std::move(output));
}

}  // namespace bigfft::detail::formats::npy
