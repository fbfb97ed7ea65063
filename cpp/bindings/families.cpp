#include "bindings/arrays.hpp"
#include "families/pieces.hpp"
#include "families/sums.hpp"

namespace steinbound::bindings::for_families {
namespace {

using namespace families;
using Indices = py::array_t<std::int64_t, py::array::c_style | py::array::forcecast>;

void bind(py::module_& m) {
  py::class_<LinearPieces>(m, "LinearPieces")
      .def(py::init([](const Doubles& knots, const Indices& firsts, const Indices& lasts,
                       const Doubles& slopes, const Indices& owners, std::size_t members) {
        std::vector<LinearPiece> pieces;
        for (py::ssize_t i = 0; i < slopes.size(); ++i) {
          pieces.push_back({firsts.at(i), lasts.at(i), slopes.at(i), owners.at(i)});
        }
        return LinearPieces({knots.data(), knots.data() + knots.size()}, pieces, members);
      }))
      .def("between",
           [](const LinearPieces& self, const py::array& u, const Companion& u_weights,
              const py::array& v, const Companion& v_weights, std::size_t workers) {
             const Rows first = rows_of(u, u_weights), second = rows_of(v, v_weights);
             return array_of(unlocked([&] { return self.between(first, second, workers); }));
           })
      .def("against", [](const LinearPieces& self, const py::array& u, const Companion& weights,
                         double centre, const Doubles& areas, std::size_t workers) {
        const Rows sample = rows_of(u, weights);
        const std::span law(reinterpret_cast<const Inexact*>(areas.data()), areas.size() / 2);
        return array_of(unlocked([&] { return self.against(sample, centre, law, workers); }));
      });
  m.def("sum_waves", [](const py::array& values, const Companion& weights,
                        const Doubles& frequencies, double origin, std::size_t workers) {
    const Rows sample = rows_of(values, weights);
    return array_of(
        unlocked([&] { return sum_waves(sample, span_of(frequencies), origin, workers); }));
  });
}

const Area area{"families", bind};

}  // namespace
}  // namespace steinbound::bindings::for_families
