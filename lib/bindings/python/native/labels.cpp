#include "api/labels.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>

#include "convert.hpp"

namespace bigfft::python {

void bind_labels(nb::module_& module) {
  using detail::Labels;
  using Coordinates = nb::ndarray<const double, nb::ndim<1>, nb::c_contig>;
  nb::class_<LabelledAxis>(module, "LabelledAxis")
      .def(
          "__init__",
          [](LabelledAxis* self, const std::string& name, Index length, const Coordinates& values, int digits,
             const std::map<std::string, std::string>& attributes, const std::vector<std::string>& texts) {
            new (self) LabelledAxis{name,   length,     {values.data(), values.data() + values.size()},
                                    digits, attributes, texts};
          });
  nb::class_<Labels>(module, "Labels")
      .def(nb::init<const std::vector<LabelledAxis>&>())
      .def("default_axes", &Labels::default_axes)
      .def("refuse_doubtful_axis", &Labels::refuse_doubtful_axis)
      .def("axis_named", &Labels::axis_named)
      .def("step", &Labels::step)
      .def("spacing", &Labels::spacing)
      .def("lengths", &Labels::lengths)
      .def("steps_in_cells_of", &Labels::steps_in_cells_of)
      .def_static("require_same_region", &Labels::require_same_region)
      .def_static("is_mask", &Labels::is_mask)
      .def_static("keeps_quantity", &Labels::keeps_quantity)
      .def_static("gives_shifts", &Labels::gives_shifts);
}

}  // namespace bigfft::python
