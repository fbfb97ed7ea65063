// Simulated paths of a stream that obeys its monitor's claim, in O(log n) steps each.
//
// The first steps take one value each, drawn from a given law. Each later step stands for a run of
// values, and is a normal jump.
#pragma once

#include <cstdint>
#include <span>

#include "simd/dispatch.hpp"

namespace steinbound::calibration {

// Paths are walked this many at a time, one in each lane: a whole number of any SIMD width.
inline constexpr std::size_t kGroup = 8;

enum class Walk { sum, self_normalised, maximum, occupation, area, product };

// One entry a step.
struct NullSteps {
  std::span<const double> time;    // j, or a martingale's V, at the step's end
  std::span<const double> spread;  // what the step's draw is multiplied by
  std::span<const double> weight;  // of all its points together; 0 in the burn-in
  std::span<const double> lift;    // how far the sum is expected to overshoot, unseen, within it
  std::size_t early;               // the steps that take one value each
};

struct Draws {
  std::span<const double> values;
  std::span<const double> masses;  // they sum to 1
};

struct NullModel {
  Walk walk;
  bool estimates_mean;
  NullSteps steps;
  Draws early;  // has mean 0, or mean 1 for a product
  Draws jumps;
  // Early values follow x_j = draw + Σ coefficients[i] x_{j-1-i}, from a random place in `past`.
  std::span<const double> coefficients;
  std::span<const double> past;
};

// Each holds a row for each stop and a column for each path.
struct NullReadings {
  std::span<const double> unit;   // what z is divided by
  std::span<double> wasserstein;  // from above; NaN if the path has no point
  std::span<double> peak;
};

// Reads each path after stops[0], stops[1], ... steps. The draws depend on `seed` alone.
void simulate(const NullModel& model, std::uint64_t seed, std::span<const std::size_t> stops,
              const NullReadings& readings);

struct WalkKernels {
  // `rows` has kGroup draws for each step, which become the points z, or NaN where there is none.
  // Before it lie a row for the value that starts an estimated mean, and one for each coefficient.
  void (*walk)(const NullModel& model, double* rows);
  // Raises each path's peak to the largest |z| + lift in as many rows as there are lifts.
  void (*raise_peaks)(const double* rows, std::span<const double> lifts, double* peaks);

  template <simd::Isa>
  static const WalkKernels& build();
};

}  // namespace steinbound::calibration
