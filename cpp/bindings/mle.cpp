#include <optional>
#include <tuple>

#include "bindings/area.hpp"
#include "mle/sums.hpp"

namespace steinbound::bindings {
namespace {

using mle::Sums;

void bind(py::module_& m) {
  py::class_<mle::Recipe>(m, "Recipe")
      .def(py::init([](double least, double most, bool whole, int extra) {
        return mle::Recipe{least, most, whole, static_cast<mle::Extra>(extra)};
      }));

  py::class_<Sums>(m, "Sums")
      .def(py::init<>())
      .def(py::init([](double count, double total, double residue, double spread) {
        Sums sums;
        sums.count = count;
        sums.total = {total, residue};
        sums.set_spread(spread);
        return sums;
      }))
      .def("add",
           [](Sums& sums, const py::array& values, const std::optional<py::array>& hidden,
              const mle::Recipe& recipe, bool omit_nan, std::size_t workers) {
             mle::Sample sample{values_of(values), std::nullopt, omit_nan};
             if (hidden) sample.hidden = values_of(*hidden);
             const py::gil_scoped_release released;
             return mle::add(sums, sample, recipe, workers);
           })
      .def("merge", [](Sums& sums, const Sums& other) { sums.merge(other, mle::Extra::squares); })
      .def("read", [](const Sums& sums) {
        Sum<> total{sums.total.high, 0};
        total.add(sums.total.low);
        return std::tuple(sums.count, total.high, total.low, sums.spread(), sums.logs.value());
      });
}

const Area area{"mle", bind};

}  // namespace
}  // namespace steinbound::bindings
