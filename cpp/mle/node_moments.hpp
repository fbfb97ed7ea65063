// The moments of a function under a law that is given as weighted nodes on panels.
#pragma once

#include <array>
#include <span>

namespace steinbound::mle {

// Four terms for each node. A panel's sums of them, weighted by an integrand, estimate its error.
using Probes = std::array<double, 4>;

struct NodeMoments {
  double mean = 0, std = 0;
  // E |Y - mean|³ / std³, and its error.
  double third = 0, third_error = 0;
  // The summed errors of the standardised moments of orders 0, 1 and 2.
  double lower_errors = 0;
};

// `weights` add up to 1, and each panel has as many nodes. For each panel, `errors` and `sizes` get
// those of its part of the four moments, each counted by how many digits it needs.
NodeMoments node_moments(std::span<const double> values, std::span<const double> weights,
                         std::span<const Probes> probes, std::span<double> errors,
                         std::span<double> sizes);

}  // namespace steinbound::mle
