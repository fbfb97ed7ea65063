// The exact Wasserstein and Kolmogorov distances from the same two passes over the samples.
#pragma once

#include <optional>

#include "base/values.hpp"

namespace steinbound::compare {

struct BothDistances {
  double area, gap;
};

// NaN is passed over. Nothing, if a sample has an infinity or no value.
std::optional<BothDistances> both_distances(const Values& u, const Values& v, std::size_t workers);

}  // namespace steinbound::compare
