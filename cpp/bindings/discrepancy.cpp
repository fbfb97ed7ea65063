#include "stein/discrepancy.hpp"

#include <algorithm>

#include "bindings/arrays.hpp"

namespace steinbound::bindings::for_discrepancy {
namespace {

using stein::Discrepancy;

stein::ScoredPoints points_of(const Doubles& x, const Doubles& score, const Doubles& weights) {
  if (x.ndim() != 2 || !x.size() || score.size() != x.size() || weights.size() != x.shape(0)) {
    throw py::value_error("expected rows of points, with a score and a weight for each");
  }
  return {span_of(x), span_of(score), span_of(weights)};
}

void bind(py::module_& m) {
  m.def("natural_scales", [](const Doubles& x, const Doubles& score, const Doubles& weights) {
    const stein::ScoredPoints points = points_of(x, score, weights);
    return array_of(unlocked([&] { return stein::natural_scales(points); }));
  });
  py::class_<Discrepancy>(m, "Discrepancy")
      .def(py::init([](const Doubles& x, const Doubles& score, const Doubles& weights,
                       const Doubles& scales) {
        const stein::ScoredPoints points = points_of(x, score, weights);
        if (scales.size() != x.shape(1)) throw py::value_error("expected a scale a coordinate");
        return unlocked([&] { return Discrepancy(points, span_of(scales)); });
      }))
      .def("run_sums",
           [](const Discrepancy& self, const std::vector<std::size_t>& ends, std::size_t workers) {
             if (ends.empty() || ends.back() != self.size() || !std::ranges::is_sorted(ends)) {
               throw py::value_error("expected runs that cover the points");
             }
             return array_of(unlocked([&] { return self.run_sums(ends, workers); }));
           })
      .def("thin", &Discrepancy::thin, py::call_guard<py::gil_scoped_release>());
}

const Area area{"discrepancy", bind};

}  // namespace
}  // namespace steinbound::bindings::for_discrepancy
