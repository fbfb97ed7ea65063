#include <cstdlib>

#include "bindings/area.hpp"
#include "simd/dispatch.hpp"

namespace steinbound::bindings::for_simd {
namespace {

void bind(py::module_& m) {
  const char* chosen = std::getenv("STEINBOUND_SIMD");
  if (chosen && *chosen) simd::activate_isa(chosen);
  m.def("available", simd::available_isas);
  m.def("active", simd::active_isa_name);
  m.def("activate", simd::activate_isa);
}

const Area area{"simd", bind};

}  // namespace
}  // namespace steinbound::bindings::for_simd
