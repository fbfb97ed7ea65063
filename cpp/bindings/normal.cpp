#include "bindings/area.hpp"
#include "distance/standard_normal.hpp"

namespace steinbound::bindings::for_normal {
namespace {

void bind(py::module_& m) {
  m.def("cdf", py::vectorize(standard_normal::cdf));
  m.def("quantile", py::vectorize(standard_normal::quantile));
  m.def("cdf_integral", py::vectorize(standard_normal::cdf_integral));
}

const Area area{"normal", bind};

}  // namespace
}  // namespace steinbound::bindings::for_normal
