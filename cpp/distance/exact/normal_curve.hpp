// The normal law as a Curve.
#pragma once

#include "distance/exact/against_law.hpp"
#include "distance/standard_normal.hpp"

namespace steinbound::exact {

class NormalCurve final : public Curve {
 public:
  NormalCurve(double mean, double deviation) : Curve(mean, false, true), deviation_(deviation) {}

  void heights(std::span<const double> x, std::span<double> out) const override {
    for (std::size_t i = 0; i < x.size(); ++i) {
      out[i] = standard_normal::cdf(into_left_tail(x[i])) * (x[i] > median ? -1 : 1);
    }
  }

  void crossings(std::span<const double> heights, std::span<double> out) const override {
    for (std::size_t i = 0; i < heights.size(); ++i) {
      const double z = standard_normal::quantile(std::abs(heights[i]));
      out[i] = median + deviation_ * (heights[i] < 0 ? -z : z);
    }
  }

  void areas(std::span<const double> starts, std::span<const double> stops,
             std::span<double> out) const override {
    for (std::size_t i = 0; i < starts.size(); ++i) {
      const double a = into_left_tail(starts[i]), b = into_left_tail(stops[i]);
      const double far = std::min(a, b), near = std::max(a, b);
      // The width is taken from the unscaled ends, so that it is the same as in ∫ F.
      const double stretch =
          far < near && far > -40 ? (stops[i] - starts[i]) / (near - far) : deviation_;
      out[i] = standard_normal::cdf_integral(far, near) * (stops[i] > median ? -stretch : stretch);
    }
  }

 private:
  double into_left_tail(double x) const { return -std::abs(x - median) / deviation_; }

  double deviation_;
};

}  // namespace steinbound::exact
