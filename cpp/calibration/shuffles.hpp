// What is extreme for a profile's scores, judged by the same scores in random orders.
#pragma once

#include <cstdint>
#include <span>

namespace steinbound::calibration {

// For one order of the stretches.
struct Extremes {
  // The largest standardised sum over windows of 2, 3, 4, 6, 8, 12, ... scores, less an allowance
  // for the number of windows of that length.
  double level;
  double spread;
  // Minus the logarithm of the level's sum of squares over 32 equal parts: large where its sums
  // cancel.
  double evenness;
};

// Both scores have mean 0 and a variance of at most 1, and there are 4 to 1,024 of each. The first
// result is for the order given, and the others depend on `seed` alone.
void shuffle_scores(std::span<const double> level, std::span<const double> spread,
                    std::uint64_t seed, std::span<Extremes> results);

}  // namespace steinbound::calibration
