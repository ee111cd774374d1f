#include "formats/hdf5/dimensions.hpp"

#include <algorithm>
#include <array>

#include "support/text.hpp"

namespace bigfft::detail::formats::hdf5 {
namespace {

/// Reads an attribute whose values convert to `type`. Empty if there is none.
template <class Value>
std::vector<Value> read_list(hid_t object, const char* name, const Id& type) {
  const Id attribute(H5Aexists(object, name) > 0 ? H5Aopen(object, name, H5P_DEFAULT) : H5I_INVALID_HID);
  if (!attribute) return {};
  const Index count = H5Sget_simple_extent_npoints(*Id(must(H5Aget_space(*attribute))));
  std::vector<Value> values(count > 0 && count <= (Index{1} << 20) ? count : 0);
  if (values.empty() || H5Aread(*attribute, *type, values.data()) < 0) return {};
  return values;
}

Id referred_to(const Dataset& dataset, const hobj_ref_t& reference) {
  Id object(H5Rdereference2(*dataset.id, H5P_DEFAULT, H5R_OBJECT, &reference));
  return object && H5Iget_type(*object) == H5I_DATASET ? std::move(object) : Id();
}

/// HDF5 would search the whole file for the name behind each reference.
std::map<hobj_ref_t, std::string> names_by_reference(const Id& object) {
  std::map<hobj_ref_t, std::string> names;
  const auto add = [](hid_t root, const char* name, const H5L_info_t* link, void* found) -> herr_t {
    hobj_ref_t reference = 0;
    if (link->type == H5L_TYPE_HARD && H5Rcreate(&reference, root, name, H5R_OBJECT, -1) >= 0)
      static_cast<std::map<hobj_ref_t, std::string>*>(found)->emplace(reference, std::string("/") + name);
    return 0;
  };
  const Id root(H5Gopen2(*object, "/", H5P_DEFAULT));
  if (root) H5Lvisit(*root, H5_INDEX_NAME, H5_ITER_NATIVE, add, &names);
  return names;
}

struct Extent {
  Index length = 0;
  bool unlimited = false;
};

Extent extent_of(const Id& dataset, int axis) {
  std::array<hsize_t, H5S_MAX_RANK> lengths{}, limits{};
  const int rank =
      H5Sget_simple_extent_dims(*Id(must(H5Dget_space(*dataset))), lengths.data(), limits.data());
  if (axis < 0 || axis >= rank) return {};
  return {static_cast<Index>(std::min<hsize_t>(lengths[axis], INT64_MAX)), limits[axis] == H5S_UNLIMITED};
}

Index longest_use(const Dataset& scale, const Attributes& attributes) {
  Index longest = is_placeholder(attributes) ? 0 : extent_of(scale.id, 0).length;
  for (const ScaleUse& use : read_list<ScaleUse>(*scale.id, "REFERENCE_LIST", scale_use_type())) {
    if (const Id user = referred_to(scale, use.dataset))
      longest = std::max(longest, extent_of(user, use.dimension).length);
  }
  return longest;
}

}  // namespace

Id scale_use_type() {
  Id type(must(H5Tcreate(H5T_COMPOUND, sizeof(ScaleUse))));
  must(H5Tinsert(*type, "dataset", offsetof(ScaleUse, dataset), H5T_STD_REF_OBJ));
  must(H5Tinsert(*type, "dimension", offsetof(ScaleUse, dimension), H5T_NATIVE_INT));
  return type;
}

bool is_scale(const Attributes& attributes) { return text_in(attributes, "CLASS") == "DIMENSION_SCALE"; }

bool is_placeholder(const Attributes& attributes) {
  return is_scale(attributes) && text_in(attributes, "NAME").starts_with(placeholder_name);
}

const Scale* ScaleCache::find(const Dataset& user, hobj_ref_t reference) {
  InFile& file = files_[user.files.back()];
  if (const auto known = file.scales.find(reference); known != file.scales.end()) return &known->second;
  if (file.names.empty()) file.names = names_by_reference(user.id);
  const auto named = file.names.find(reference);
  if (named == file.names.end() || !referred_to(user, reference)) return nullptr;
  const Dataset scale = open_dataset(user.id, user.file, named->second);
  const Attributes attributes = scale.attributes();
  return &(file.scales[reference] = {
               .name = named->second,
               .is_from_netcdf = is_placeholder(attributes) || attributes.contains("_Netcdf4Dimid"),
               .longest_use = longest_use(scale, attributes)});
}

Dimensions ScaleCache::dimensions_of(const Dataset& dataset, const Attributes& attributes) {
  Dimensions dimensions(dataset.shape.size());
  hobj_ref_t itself = 0;
  if (is_scale(attributes) && !dimensions.empty() &&
      H5Rcreate(&itself, *dataset.id, ".", H5R_OBJECT, -1) >= 0)
    dimensions[0] = find(dataset, itself);
  std::vector<std::optional<hobj_ref_t>> first_scales;
  for (const hvl_t& scales :
       read_list<hvl_t>(*dataset.id, "DIMENSION_LIST", Id(must(H5Tvlen_create(H5T_STD_REF_OBJ))))) {
    first_scales.emplace_back();
    if (scales.len > 0) first_scales.back() = *static_cast<const hobj_ref_t*>(scales.p);
    H5free_memory(scales.p);
  }
  for (std::size_t axis = 0; axis < std::min(dimensions.size(), first_scales.size()); ++axis) {
    if (first_scales[axis]) dimensions[axis] = find(dataset, *first_scales[axis]);
  }
  return dimensions;
}

bool is_netcdf(const Dataset& dataset, const Attributes& attributes, const Dimensions& dimensions) {
  for (const char* name : {"_NCProperties", "_nc3_strict"}) {
    if (H5Aexists_by_name(*dataset.id, "/", name, H5P_DEFAULT) > 0) return true;
  }
  // Libraries before 4.4.1 did not sign their files.
  const bool named_so = lower_case(dataset.file.extension()).starts_with(".nc");
  return attributes.contains("_Netcdf4Coordinates") ||
         std::ranges::any_of(dimensions, [&](const Scale* scale) {
           return scale != nullptr && (named_so || scale->is_from_netcdf);
         });
}

Shape netcdf_shape(const Dataset& dataset, const Dimensions& dimensions) {
  Shape shape = dataset.shape;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (dimensions[axis] != nullptr && extent_of(dataset.id, axis).unlimited)
      shape[axis] = std::max(shape[axis], dimensions[axis]->longest_use);
  }
  return shape;
}

}  // namespace bigfft::detail::formats::hdf5
