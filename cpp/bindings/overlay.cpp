#include <tuple>

#include "bindings/arrays.hpp"
#include "distance/bounded.hpp"

namespace steinbound::bindings::for_overlay {
namespace {

// The leading fields of Python's Cells.
CellList cells_of(const py::tuple& arrays) {
  const auto field = [&](std::size_t i) {
    if (arrays[i].is_none()) return std::span<const double>();
    if (!Doubles::check_(arrays[i])) throw py::type_error("expected contiguous float64 arrays");
    return span_of(py::reinterpret_borrow<Doubles>(arrays[i]));
  };
  return {field(0), field(1), field(2), field(3)};
}

Overlay view_of(const Doubles& edges, const Doubles& f, const Doubles& g) {
  const auto rows = [&](const Doubles& cdf) {
    if (cdf.size() != 3 * (edges.size() - 1)) throw py::value_error("expected a row an interval");
    return std::span(reinterpret_cast<const CdfOnCell*>(cdf.data()), cdf.size() / 3);
  };
  return {span_of(edges), rows(f), rows(g)};
}

void bind(py::module_& m) {
  m.def("wasserstein", [](const Doubles& edges, const Doubles& f, const Doubles& g) {
    const Overlay overlay = view_of(edges, f, g);
    const Enclosure found = unlocked([&] { return enclose_wasserstein(overlay); });
    return std::tuple{found.value, found.lower, found.upper};
  });
  m.def("overlay", [](const py::tuple& u, const py::tuple& v) {
    const CellList first = cells_of(u), second = cells_of(v);
    OverlayArrays made = unlocked([&] { return overlay_of(first, second); });
    return std::tuple{array_of(std::move(made.edges)), array_of(std::move(made.f)),
                      array_of(std::move(made.g))};
  });
  m.def("sloped_witness", [](const Doubles& edges, const Doubles& ends, double tolerance) {
    if (ends.size() != 2 * (edges.size() - 1)) throw py::value_error("expected a row an interval");
    const Slopes slopes{span_of(edges), span_of(ends)};
    SlopedWitness h = unlocked([&] { return sloped_witness(slopes, tolerance); });
    return std::tuple{array_of(std::move(h.knots)), array_of(std::move(h.values))};
  });
  m.def("solve_bounded", [](const Doubles& edges, const Doubles& levels) {
    const Steps steps{span_of(edges), span_of(levels)};
    BoundedSolution found = unlocked([&] { return solve_bounded(steps); });
    return std::tuple{found.distance, found.price, array_of(std::move(found.witness)),
                      found.attained, array_of(std::move(found.fit))};
  });
  m.def("bounded_excess",
        [](const Doubles& edges, const Doubles& f, const Doubles& g, const Doubles& fit) {
          const Overlay overlay = view_of(edges, f, g);
          return array_of(unlocked([&] { return bounded_excess(overlay, span_of(fit)); }));
        });
}

const Area area{"overlay", bind};

}  // namespace
}  // namespace steinbound::bindings::for_overlay
