#include <tuple>

#include "bindings/arrays.hpp"
#include "mle/node_moments.hpp"

namespace steinbound::bindings::for_nodes {
namespace {

void bind(py::module_& m) {
  m.def("moments", [](const Doubles& values, const Doubles& weights, const Doubles& probes) {
    if (values.ndim() != 2 || values.size() == 0 || weights.size() != values.size() ||
        probes.size() != 4 * values.size()) {
      throw py::value_error("expected a row a panel, and a weight and four probes a value");
    }
    Doubles errors(values.shape(0)), sizes(values.shape(0));
    const std::span rows(reinterpret_cast<const mle::Probes*>(probes.data()), probes.size() / 4);
    const mle::NodeMoments found = mle::node_moments(span_of(values), span_of(weights), rows,
                                                     output_of(errors), output_of(sizes));
    return std::tuple{found.mean,         found.std, found.third + found.third_error,
                      found.lower_errors, errors,    sizes};
  });
}

const Area area{"nodes", bind};

}  // namespace
}  // namespace steinbound::bindings::for_nodes
