// How far importance weights move each parameter of one fit. See docs/mathematics/draws.md.
#pragma once

#include <cstddef>
#include <span>

#include "base/values.hpp"

namespace steinbound::prior {

// In the parameter's units. All are NaN if a draw, or the range of the draws, is not finite.
struct Shift {
  // The Wasserstein distance between the draws with their old weights and with their new ones.
  double distance;
  // Its Monte Carlo standard error.
  double error;
  // The distance to expect of a parameter on which the weights have no bearing.
  double noise_floor;
  // The change in the mean.
  double mean_shift;
  // Of the draws with their old weights.
  double sd;
};

struct Weighting {
  // Each draw's new weight less its old one. Each set sums to 1.
  std::span<const double> excess;
  // The old weights, or none if they are equal.
  std::span<const double> old;
  // The draws are this many runs of equal length, at least 4.
  std::size_t chains;
};

// Each of `parameters` has one value for each weight. Takes O(draws) memory for each worker.
void measure_shifts(std::span<const Values> parameters, Weighting weighting, std::size_t workers,
                    std::span<Shift> out);

struct ChainMean {
  double value;
  // Its Monte Carlo standard error.
  double error;
  double effective_size;
};

// The mean of each series of draws.
void measure_means(std::span<const Values> series, std::size_t chains, std::span<ChainMean> out);

}  // namespace steinbound::prior
