#include <cstdint>
#include <vector>

#include "bindings/arrays.hpp"
#include "prior/shift.hpp"

namespace steinbound::bindings::for_prior {
namespace {

// The rows of some 2-D arrays, each of which is `chains` runs of draws.
std::vector<Values> series_of(const std::vector<py::array>& arrays, py::ssize_t draws,
                              py::ssize_t chains) {
  if (chains < 1 || draws % chains || draws / chains < 4 || draws > UINT32_MAX) {
    throw py::value_error("expected chains of equal length, at least 4");
  }
  std::vector<Values> rows;
  for (const py::array& array : arrays) {
    if (array.ndim() != 2 || array.shape(1) != draws) {
      throw py::value_error("expected one row of draws for each parameter");
    }
    const Values first = values_of(array);
    for (py::ssize_t row = 0; row < array.shape(0); ++row) {
      rows.emplace_back(first).data += row * array.strides(0);
    }
  }
  return rows;
}

Doubles shifts(const std::vector<py::array>& draws, const Doubles& excess, py::ssize_t chains,
               std::size_t workers, const std::optional<Doubles>& old) {
  if (old && old->size() != excess.size()) throw py::value_error("expected a weight a draw");
  const std::vector<Values> rows = series_of(draws, excess.size(), chains);
  const prior::Weighting weighting{span_of(excess), old ? span_of(*old) : std::span<const double>(),
                                   static_cast<std::size_t>(chains)};
  std::vector<prior::Shift> results(rows.size());
  unlocked([&] { prior::measure_shifts(rows, weighting, workers, results); });
  return array_of(std::move(results));
}

Doubles means(const py::array& series, py::ssize_t chains) {
  const std::vector<Values> rows = series_of({series}, series.shape(1), chains);
  std::vector<prior::ChainMean> results(rows.size());
  unlocked([&] { prior::measure_means(rows, static_cast<std::size_t>(chains), results); });
  return array_of(std::move(results));
}

void bind(py::module_& m) {
  m.def("shifts", shifts);
  m.def("means", means);
}

const Area area{"prior", bind};

}  // namespace
}  // namespace steinbound::bindings::for_prior
