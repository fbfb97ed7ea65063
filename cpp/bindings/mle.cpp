#include <algorithm>
#include <tuple>

#include "bindings/area.hpp"
#include "mle/capital.hpp"
#include "mle/glm.hpp"
#include "mle/mixture.hpp"
#include "mle/sums.hpp"

namespace steinbound::bindings::for_mle {
namespace {

using mle::Capitals, mle::PriorKind, mle::CountMixture, mle::SampleSums;

auto evaluate(const Doubles& columns, const Doubles& y, const Doubles& trials, bool logistic,
              const Doubles& position, bool curvature) {
  const py::ssize_t d = position.size();
  if (columns.size() != d * y.size() || trials.size() != y.size()) {
    throw py::value_error("the design, y and trials must have the same number of rows");
  }
  const py::ssize_t rows = curvature ? d : 0;
  Doubles gradient(d), information({rows, rows});
  const auto slopes = output_of(gradient), matrix = output_of(information);
  const mle::Regression data{span_of(columns), span_of(y), span_of(trials), logistic};
  double value;
  {
    const py::gil_scoped_release released;
    std::fill(slopes.begin(), slopes.end(), 0.0);
    std::fill(matrix.begin(), matrix.end(), 0.0);
    const auto kernel = simd::kernels<mle::GlmKernels>().evaluate;
    value = kernel(data, span_of(position), slopes.data(), curvature ? matrix.data() : nullptr);
    for (py::ssize_t row = 0; row < rows; ++row) {
      for (py::ssize_t k = 0; k < row; ++k) matrix[k * d + row] = matrix[row * d + k];
    }
  }
  return std::tuple(value, gradient, information);
}

Doubles terms(const CountMixture& mixture, const Doubles& thetas) {
  Doubles rows({thetas.size(), static_cast<py::ssize_t>(mixture.rungs())});
  double* next = rows.mutable_data();
  for (const double theta : span_of(thetas)) {
    for (std::size_t rung = 0; rung < mixture.rungs(); ++rung) {
      *next++ = mixture.term(rung, theta);
    }
  }
  return rows;
}

void bind(py::module_& m) {
  m.def("evaluate", evaluate);

  py::enum_<PriorKind>(m, "PriorKind")
      .value("gamma", PriorKind::gamma)
      .value("gamma_by_size", PriorKind::gamma_by_size)
      .value("inverse_gamma", PriorKind::inverse_gamma)
      .value("beta", PriorKind::beta);

  py::class_<CountMixture>(m, "CountMixture")
      .def(py::init([](PriorKind prior, double count, double size, const Doubles& worths,
                       const Doubles& weights) {
        if (worths.size() == 0 || worths.size() != weights.size()) {
          throw py::value_error("a mixture needs one weight for each of its priors");
        }
        const auto a = span_of(worths), w = span_of(weights);
        return CountMixture(prior, count, size, a, w);
      }))
      .def("terms", terms)
      .def("log_evidence", &CountMixture::log_evidence);

  py::class_<Capitals>(m, "Capitals")
      .def(py::init(
          [](double count, double gap, double variance, double least, const Doubles& bets) {
            return Capitals(count, gap, variance, least, span_of(bets));
          }))
      .def_readonly("bases", &Capitals::bases)
      .def_readonly("slopes", &Capitals::slopes)
      .def("distance", [](const Capitals& capitals, const Doubles& weights, double level) {
        if (weights.size() != std::ssize(capitals.bases)) {
          throw py::value_error("each bet needs one weight");
        }
        return capitals.distance(span_of(weights), level);
      });

  py::class_<mle::Recipe>(m, "Recipe")
      .def(py::init([](double least, double most, bool whole, int extra) {
        return mle::Recipe{least, most, whole, static_cast<mle::Extra>(extra)};
      }));

  py::class_<SampleSums>(m, "SampleSums")
      .def(py::init<>())
      .def(py::init([](double count, double total, double residue, double spread) {
        SampleSums sums;
        sums.count = count;
        sums.total = {total, residue};
        sums.set_spread(spread);
        return sums;
      }))
      .def("added",
           [](const SampleSums& sums, const py::array& x, const mle::Recipe& recipe, bool omit_nan,
              std::size_t workers, const Companion& masked) {
             const Rows rows = rows_of(x, masked);
             return unlocked([&] { return added(sums, rows, recipe, omit_nan, workers); });
           })
      .def("merge", [](SampleSums& sums,
                       const SampleSums& other) { sums.merge(other, mle::Extra::squares); })
      .def("read", [](const SampleSums& sums) {
        Sum<> total{sums.total.high, 0};
        total.add(sums.total.low);
        return std::tuple(sums.count, total.high, total.low, sums.mean().value(), sums.spread(),
                          sums.logs.value(), sums.least, sums.most);
      });
}

const Area area{"mle", bind};

}  // namespace
}  // namespace steinbound::bindings::for_mle
