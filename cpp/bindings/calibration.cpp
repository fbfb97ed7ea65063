#include <pybind11/native_enum.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "bindings/arrays.hpp"
#include "calibration/null_paths.hpp"
#include "calibration/shuffles.hpp"

namespace steinbound::bindings::for_calibration {
namespace {

using namespace calibration;

// `model` is a steinbound._stream.null_model.NullModel.
auto simulate_paths(const py::object& model, std::uint64_t seed,
                    const std::vector<std::size_t>& stops, const Doubles& unit) {
  std::vector<Doubles> alive;
  const auto array = [&](const py::object& owner, const char* name) {
    return span_of(alive.emplace_back(owner.attr(name)));
  };
  const py::object steps = model.attr("steps"), source = model.attr("source");
  const auto law = [&](const py::object& atoms) {
    return Draws{array(atoms, "points"), array(atoms, "masses")};
  };
  const NullModel plain{model.attr("walk").cast<Walk>(),
                        model.attr("estimates_mean").cast<bool>(),
                        {array(steps, "time"), array(steps, "spread"), array(steps, "weight"),
                         array(steps, "lift"), steps.attr("early").cast<std::size_t>()},
                        law(source.attr("draws")),
                        law(model.attr("jumps")),
                        array(source, "coefficients"),
                        array(source, "past")};
  if (stops.empty() || std::ranges::max(stops) > plain.steps.time.size() || unit.ndim() != 2 ||
      unit.shape(0) != std::ssize(stops)) {
    throw py::value_error("expected stops within the steps, and a row of units for each");
  }
  Doubles wasserstein({unit.shape(0), unit.shape(1)}), peak({unit.shape(0), unit.shape(1)});
  const NullReadings readings{span_of(unit), output_of(wasserstein), output_of(peak)};
  unlocked([&] { simulate(plain, seed, stops, readings); });
  return std::pair(wasserstein, peak);
}

Doubles shuffled(const Doubles& level, const Doubles& spread, std::uint64_t seed,
                 std::size_t count) {
  if (level.size() != spread.size() || level.size() < 4 || level.size() > 1024) {
    throw py::value_error("expected 4 to 1,024 scores of each kind");
  }
  std::vector<Extremes> results(count);
  unlocked([&] { shuffle_scores(span_of(level), span_of(spread), seed, results); });
  return array_of(std::move(results));
}

void bind(py::module_& m) {
  py::native_enum<Walk>(m, "Walk", "enum.Enum")
      .value("sum", Walk::sum)
      .value("self_normalised", Walk::self_normalised)
      .value("maximum", Walk::maximum)
      .value("occupation", Walk::occupation)
      .value("area", Walk::area)
      .value("product", Walk::product)
      .finalize();
  m.def("simulate", simulate_paths);
  m.def("shuffle_scores", shuffled);
}

const Area area{"calibration", bind};

}  // namespace
}  // namespace steinbound::bindings::for_calibration
