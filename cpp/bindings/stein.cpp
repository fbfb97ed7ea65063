#include <optional>
#include <tuple>
#include <utility>

#include "bindings/area.hpp"
#include "stein/bounds.hpp"
#include "stein/discrete_law.hpp"
#include "stein/sequences.hpp"
#include "stein/solution.hpp"

namespace steinbound::bindings::for_stein {
namespace {

using stein::DiscreteLaw;
using stein::Solution;

Rows points_of(const py::array& x, const Companion& p) {
  if (!x.size()) throw py::value_error("expected points");
  return rows_of(x, p);
}

// The values of an operator at each point, which may be refused unless `screened`.
template <void (DiscreteLaw::*Operator)(std::span<double>) const>
auto operate(const py::array& x, const Companion& p, std::size_t workers, bool screened) {
  const Rows points = points_of(x, p);
  Doubles values(x.size());
  const std::span<double> out = output_of(values);
  unlocked([&] {
    const DiscreteLaw law(points, workers);
    if (!screened && !law.is_within_range()) throw Refusal();
    (law.*Operator)(out);
  });
  return values;
}

void bind_operators(py::module_& m) {
  m.def("kernel", operate<&DiscreteLaw::kernel>);
  m.def("inverse_operator", operate<&DiscreteLaw::inverse_operator>);
  m.def("apply_operator", [](const py::array& f, const Companion& p) {
    const Rows points = points_of(f, p);
    Doubles values(f.size());
    const std::span<double> out = output_of(values);
    return std::pair(values, unlocked([&] { return stein::apply_operator(points, out); }));
  });
}

std::span<const double> one_each(const Doubles& x, const std::optional<Doubles>& p) {
  points_of(x, p);
  return p ? span_of(*p) : std::span<const double>();
}

void bind_bounds(py::module_& m) {
  m.def("zero_bias_bound", [](const Doubles& x, const std::optional<Doubles>& p) {
    const std::span<const double> weights = one_each(x, p);
    return unlocked([&] { return stein::zero_bias_bound(span_of(x), weights); });
  });
  m.def("decompose", [](const Doubles& x, const std::optional<Doubles>& p, const Doubles& heights,
                        const Doubles& tangents) {
    const std::span<const double> weights = one_each(x, p);
    const stein::Graph f{one_each(x, heights), one_each(x, tangents)};
    const auto d = unlocked([&] { return stein::decompose(span_of(x), weights, f); });
    return std::tuple(d.kernel_term, d.discretisation_term, d.misfit, d.travel, d.variance);
  });
}

void bind_sequences(py::module_& m) {
  m.def("tail_sums", [](const Doubles& constants, double unit, double beyond) {
    const auto sums = unlocked([&] { return stein::tail_sums(span_of(constants), unit, beyond); });
    return std::tuple(sums.first, sums.squares, sums.envelope);
  });
  m.def("accumulate_backward", [](Doubles values, const Doubles& factors) {
    points_of(values, factors);
    const std::span<double> out = output_of(values);
    unlocked([&] { stein::accumulate_backward(out, span_of(factors)); });
    return values;
  });
}

void bind_solution(py::module_& m) {
  py::class_<Solution>(m, "Solution")
      .def(py::init([](const Doubles& knots, const Doubles& slopes) {
        if (slopes.size() != knots.size() + 1) throw py::value_error("expected a slope a piece");
        return Solution(span_of(knots), span_of(slopes));
      }))
      .def_property_readonly("mean_rise", &Solution::mean_rise)
      .def("evaluate",
           [](const Solution& solution, const py::array& x, bool derivative, std::size_t workers) {
             const Values points = values_of(x);
             Doubles values(x.size());
             double* const out = values.mutable_data();
             unlocked([&] { solution.evaluate(points, derivative, workers, out); });
             return values;
           })
      .def("residual", [](const Solution& solution, const py::array& x, const Companion& p,
                          std::size_t workers) {
        const Rows points = points_of(x, p);
        const auto total = unlocked([&] { return solution.residual(points, workers); });
        return std::pair(total.sum, total.mass);
      });
}

void bind(py::module_& m) {
  bind_operators(m);
  bind_bounds(m);
  bind_sequences(m);
  bind_solution(m);
}

const Area area{"stein", bind};

}  // namespace
}  // namespace steinbound::bindings::for_stein
