#include "bindings/arrays.hpp"
#include "families/sums.hpp"

namespace steinbound::bindings::for_families {
namespace {

using Indices = py::array_t<std::int64_t, py::array::c_style | py::array::forcecast>;

void bind(py::module_& m) {
  m.def("fill_bins", [](const py::array& values, const Companion& weights, const Doubles& knots,
                        std::size_t centre, std::size_t workers) {
    const Rows sample = rows_of(values, weights);
    return array_of(
        unlocked([&] { return families::fill_bins(sample, span_of(knots), centre, workers); }));
  });
  m.def("sum_waves", [](const py::array& values, const Companion& weights,
                        const Doubles& frequencies, double origin, std::size_t workers) {
    const Rows sample = rows_of(values, weights);
    return array_of(unlocked(
        [&] { return families::sum_waves(sample, span_of(frequencies), origin, workers); }));
  });
  m.def("sum_ranges", [](const Doubles& terms, const Indices& firsts, const Indices& stops) {
    const auto size = static_cast<std::size_t>(firsts.size());
    return array_of(unlocked([&] {
      return families::sum_ranges(span_of(terms), {firsts.data(), size}, {stops.data(), size});
    }));
  });
}

const Area area{"families", bind};

}  // namespace
}  // namespace steinbound::bindings::for_families
