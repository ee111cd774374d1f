#pragma once

#include <bigfft/files.hpp>

#include "formats/format.hpp"
#include "formats/input_array.hpp"
#include "formats/raw/raw.hpp"
#include "formats/selection.hpp"
#include "formats/spectrum_attributes.hpp"

namespace bigfft::detail {

/// Which array of a file the user means, and which part of it.
struct ArrayQuery {
  std::filesystem::path file{};
  std::string name{};                   ///< Empty to search the file.
  std::string parameter = "`dataset`";  ///< How the user gives `name`, for messages.
  std::string select{};
  bool as_complex = false;
  std::optional<formats::raw::Description> raw{};
  /// Decides between several arrays, by the shape that each would have. Null if there is nothing to decide
  /// by.
  std::function<bool(const Shape&)> fits{};
};

/// With FILE:/DATASET taken apart, unless it has a dataset already.
FileArray located(FileArray array);
/// For an array that is read as the job's input is.
ArrayQuery query_of(const FileJob& job, const FileArray& source);
/// Null for raw values.
const formats::Format* format_of(const ArrayQuery& query);
std::unique_ptr<formats::ArrayFile> open_array_file(const ArrayQuery& query);

/// An array of a file as the user asked for it, before any operation has been planned.
class ChosenArray {
 public:
  /// Opens the named array, or else the file's only numeric array, its only one with two axes longer than 1,
  /// or the only one that fits. Throws InvalidArgument, which lists the candidates.
  ChosenArray(const formats::ArrayFile& file, const ArrayQuery& query);
  explicit ChosenArray(const ArrayQuery& query) : ChosenArray(*open_array_file(query), query) {}

  const formats::StoredArray& stored() const { return *stored_; }
  /// "/data in volume.h5"
  std::string label() const;
  Shape shape() const { return selection_.shape(); }
  /// Of the stored array.
  const formats::Selection& selection() const { return selection_; }
  /// One index along an axis, which is not its only one.
  ChosenArray layer(int along, Index index) const;
  formats::NumberFormat number() const;
  /// Throws InvalidArgument if it cannot be read.
  formats::Metadata metadata() const { return selection_.applied_to(stored_->metadata()); }
  /// Empty, with a warning, if it cannot be read.
  formats::Metadata metadata(std::vector<std::string>& warnings) const;
  /// Before the selection. Empty if they cannot be read.
  std::vector<formats::Axis> stored_axes() const;
  /// Nothing unless it is a spectrum from bigfft. Throws InvalidArgument if the selection cuts into that.
  std::optional<formats::SpectrumAttributes> spectrum() const;
  /// Of `reading`, the region and whether it holds pairs are filled in here.
  std::unique_ptr<InputArray> input(formats::Reading reading, std::vector<std::string>& warnings) const;

 private:
  std::shared_ptr<const formats::StoredArray> stored_;
  std::string select_;
  bool pairs_ = false;
  formats::Selection selection_;  ///< It does not keep the axis of pairs.
};

/// Throws InvalidArgument for a spectrum that bigfft wrote. `taker` is what needs a field.
void require_field(const ChosenArray& array, const std::string& taker);

}  // namespace bigfft::detail
