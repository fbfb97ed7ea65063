// A law on finitely many points, kept in the order given, and its Stein operators.
#pragma once

#include <span>
#include <vector>

#include "base/sum.hpp"
#include "stein/padded.hpp"

namespace steinbound::stein {

// A number held as high + low, for a mean that one double would round too much.
struct Centre {
  double high = 0;
  double low = 0;

  double from(double x) const { return (x - high) - low; }
};

// Sums over one block, about a point near the block's own mean, so that none of them cancels.
struct BlockSummary {
  double mass;      // Σ p, or NaN if a weight is negative
  double origin;    // m
  double first;     // Σ p (x - m)
  double absolute;  // Σ p |x - m|
  double second;    // Σ p (x - m)²
};

struct DiscreteKernels {
  BlockSummary (*summarise)(const Padded& block);
  // out[k] = (carry + Σ_{l<k} (x_l - centre) p_l) / p_k
  void (*from_left)(const Padded& block, Centre centre, double carry, double* out);
  // out[k] = -(carry + Σ_{l>=k} (x_l - centre) p_l) / p_k
  void (*from_right)(const Padded& block, Centre centre, double carry, double* out);

  // out[k] = f_{k+1} p_{k+1} / p_k - f_k, where f is the block's x and `next` is one point ahead.
  // Returns false if a weight is not positive or an output is not finite.
  bool (*difference)(const Padded& block, const Padded& next, double* out);

  template <simd::Isa>
  static const DiscreteKernels& build();
};

// Reads the points once when built and once more for each operator, so they must outlive it.
// A bad value or weight makes mass() or variance() non-finite. Outputs are NaN where p is 0.
class DiscreteLaw {
 public:
  DiscreteLaw(const Rows& points, std::size_t workers);

  std::size_t size() const { return points_.x.size; }
  double mass() const { return mass_; }
  Centre mean() const { return mean_; }
  double variance() const { return variance_; }

  // False for bad input, and for sizes whose products may have left the range of float64.
  bool is_within_range() const;

  // τ = T⁻¹(id - μ).
  void kernel(std::span<double> out) const;
  // T⁻¹ f, where f is the points' values.
  void inverse_operator(std::span<double> out) const;

 private:
  // Blocks before `pivot` are summed from the left, and those after it from the right.
  void accumulate(Centre centre, std::ptrdiff_t pivot, double left_excess,
                  std::span<double> out) const;

  Rows points_;
  std::size_t workers_;
  std::vector<BlockSummary> blocks_;
  double mass_ = 0;
  Centre mean_;
  double variance_ = 0;
};

// T f = Δ(f p) / p, where f is the points' values. Returns false if any of the input may be bad.
bool apply_operator(const Rows& points, std::span<double> out);

}  // namespace steinbound::stein
