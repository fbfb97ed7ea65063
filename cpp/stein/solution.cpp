#include "stein/solution.hpp"

#include <bit>
#include <cmath>
#include <numbers>

#include "base/sum.hpp"

namespace steinbound::stein {

Solution::Solution(std::span<const double> knots, std::span<const double> slopes)
    : start_{-HUGE_VAL}, slope_(slopes.begin(), slopes.end()) {
  const auto negative = std::lower_bound(knots.begin(), knots.end(), 0.0) - knots.begin();
  start_.insert(start_.end(), knots.begin(), knots.end());
  start_.insert(start_.begin() + negative + 1, 0.0);
  slope_.insert(slope_.begin() + negative, slopes[negative]);
  const std::ptrdiff_t size = std::ssize(slope_);
  level_.resize(size);
  c_.resize(size);
  outer_.resize(size);

  const auto decline = simd::kernels<SolutionKernels>().mills_decline;
  const auto inner = [&](std::ptrdiff_t side) { return negative + (side > 0); };
  const auto last = [&](std::ptrdiff_t side) { return side > 0 ? size - 1 : 0; };
  // The change of slope at the outer end of a piece, read from left to right.
  const auto bend = [&](std::ptrdiff_t k, std::ptrdiff_t side) {
    return static_cast<double>(side) * (slope_[k + side] - slope_[k]);
  };

  // Inward from each end, so that each step damps the error of the last.
  Sum<> rise;
  for (const std::ptrdiff_t side : {-1, 1}) {
    double c = 0, beyond = HUGE_VAL;
    const auto damped = [&](double t) { return c * std::exp((t - beyond) * (t / 2 + beyond / 2)); };
    for (std::ptrdiff_t k = last(side); k != inner(side);) {
      k -= side;
      const double t = outer_[k] = std::abs(start_[k + (side > 0)]);
      c = c_[k] = damped(t) - bend(k, side) * decline(t);
      beyond = t;
    }
    rise.add(static_cast<double>(side) * slope_[inner(side)]);
    rise.add(-damped(0));
  }
  // The two sides meet at 0 for this one value of E h(Z).
  mean_rise_ = rise.value() * (std::numbers::inv_sqrtpi / std::numbers::sqrt2);

  for (const std::ptrdiff_t side : {-1, 1}) {
    Sum<> level{-mean_rise_};
    for (std::ptrdiff_t k = inner(side);; k += side) {
      level_[k] = level.value();
      if (k == last(side)) break;
      level.add(-bend(k, side) * outer_[k]);
    }
  }
  start_.resize(std::bit_ceil(start_.size()), HUGE_VAL);
}

SolutionTable Solution::pieces() const {
  return {start_.data(), slope_.data(), level_.data(), c_.data(),
          outer_.data(), slope_.size(), start_.size()};
}

void Solution::evaluate(const Values& x, bool derivative, std::size_t workers, double* out) const {
  const SolutionKernels& kernels = simd::kernels<SolutionKernels>();
  const auto kernel = derivative ? kernels.derivative : kernels.value;
  for_each_padded({x}, workers, [&](std::size_t index, const Padded& block) {
    write_block(block, out + index * kBlock, [&](double* to) { kernel(pieces(), block, to); });
  });
}

WeightedSum Solution::residual(const Rows& points, std::size_t workers) const {
  const auto kernel = simd::kernels<SolutionKernels>().residual;
  std::vector<WeightedSum> parts(parts_of(points.size(), kBlock));
  for_each_padded(points, workers, [&](std::size_t index, const Padded& block) {
    parts[index] = kernel(pieces(), block);
  });
  Sum<> sum, mass;
  for (const WeightedSum& part : parts) {
    sum.add(part.sum);
    mass.add(part.mass);
  }
  return {sum.value(), mass.value()};
}

}  // namespace steinbound::stein
