// The kernel Stein discrepancy, with the inverse multiquadric kernel. With r = x - y and
// w = 1 / (1 + |r|²), in units of each coordinate's scale,
//     k(x, y) = √w [s(x)·s(y) + w (d - 3 + 3w + (s(x) - s(y))·r)].
// docs/mathematics/discrepancy.md has the rest.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "simd/dispatch.hpp"

namespace steinbound::stein {

// Points are stored in panels of this many, which is two batches of the widest instruction set.
inline constexpr std::size_t kPanel = 16;

// One coordinate of a panel's points.
struct alignas(64) PanelCoordinate {
  double x[kPanel];
  double score[kPanel];
};

struct Panels {
  const PanelCoordinate* data;  // d for each panel
  const double* weights;
  std::size_t d;
};

struct PointRange {
  std::size_t first;
  std::size_t end;
};

struct DiscrepancyKernels {
  // sums[j - columns.first] += Σ weights[i] k(i, j), over i in `rows`. The columns start a panel,
  // and `sums` has room to the end of their last one.
  void (*add_rows)(Panels panels, PointRange rows, PointRange columns, double* sums);

  template <simd::Isa>
  static const DiscrepancyKernels& build();
};

// `x` and `score` have one row of d numbers for each weight. The weights sum to 1.
struct ScoredPoints {
  std::span<const double> x;
  std::span<const double> score;
  std::span<const double> weights;

  std::size_t dimension() const { return x.size() / weights.size(); }
};

// √(mean |x - mean x| / mean |score|) for each coordinate, which for a normal target is near its sd
// wherever the points lie. It is 0 for a constant coordinate, and NaN if a number is not finite.
std::vector<double> natural_scales(const ScoredPoints& points);

// A copy of the points, centred, scaled and in panels. No result depends on the number of workers.
class Discrepancy {
 public:
  Discrepancy(const ScoredPoints& points, std::span<const double> scales);

  std::size_t size() const { return n_; }

  // `ends` cuts the points into B runs. Entry (I, J) of the B × B result is Σ p_i p_j k(i, j) over
  // i in run I and j in run J.
  std::vector<double> run_sums(std::span<const std::size_t> ends, std::size_t workers) const;

  // Chooses each point in turn to minimise the discrepancy of those chosen, which may repeat. The
  // weights must be equal. Stops short if the kernel overflows.
  std::vector<std::int64_t> thin(std::size_t size, std::size_t workers) const;

 private:
  Panels panels() const { return {data_.data(), weights_.data(), d_}; }

  std::size_t n_, d_;
  std::vector<PanelCoordinate> data_;
  std::vector<double> weights_;
};

}  // namespace steinbound::stein
