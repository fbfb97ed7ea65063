#include "distance/exact/normal_curve.hpp"

#include <array>

#include "distance/standard_normal.hpp"

namespace steinbound::exact {
namespace {

// The Taylor series of Φ, plus any constant, from its first two terms and Φ'' = -z Φ'.
std::array<double, 8> series_at(double z, double height, double density) {
  std::array<double, 8> c{height, density};
#pragma GCC unroll 6
  for (int k = 2; k < 8; ++k) {
    c[k] = (z * (k - 1) * c[k - 1] + (k - 2) * c[k - 2]) * (-1.0 / (k * (k - 1)));
  }
  return c;
}

// Φ and φ for z <= 0, from the Taylor series about the nearest of some even anchors. It takes a
// fifth of the time of erfc and exp, and the first term left out is below 1e-17 of the sum.
class LeftTail {
 public:
  struct TailPoint {
    double cdf, density;
  };

  LeftTail() {
    for (std::size_t i = 0; i < series_.size(); ++i) {
      const double z = -static_cast<double>(i) / kPerUnit;
      series_[i] = series_at(z, standard_normal::cdf(z), standard_normal::density(z));
    }
  }

  TailPoint at(double z) const {
    if (!(z > -kReach)) return {standard_normal::cdf(z), standard_normal::density(z)};
    const int anchor = static_cast<int>(0.5 - z * kPerUnit);
    const auto& c = series_[static_cast<std::size_t>(anchor)];
    const double d = z + anchor / kPerUnit, d2 = d * d;
    const double rise =
        (c[1] + d * c[2]) + d2 * ((c[3] + d * c[4]) + d2 * (c[5] + d * c[6] + d2 * c[7]));
    const double slope = (c[1] + 2 * d * c[2]) + d2 * ((3 * c[3] + 4 * d * c[4]) + d2 * 5 * c[5]);
    return {c[0] + d * rise, slope};
  }

 private:
  static constexpr double kPerUnit = 128, kReach = 6;
  std::array<std::array<double, 8>, static_cast<std::size_t>(kPerUnit* kReach) + 1> series_;
};

class NormalCurve final : public LawCurve {
 public:
  NormalCurve(double mean, double deviation) : LawCurve(mean, false, true), deviation_(deviation) {}

  void heights(std::span<const double> x, std::span<double> out) const override {
    for (std::size_t i = 0; i < x.size(); ++i) {
      out[i] = std::copysign(tail_.at(into_left_tail(x[i])).cdf, median - x[i]);
    }
  }

  void crossings(std::span<const double> heights, std::span<double> places) const override {
    for (std::size_t i = 0; i < heights.size(); ++i) {
      // From a close guess, one step of Halley's method is enough.
      const double level = std::abs(heights[i]);
      double z = into_left_tail(places[i]);
      const auto [cdf, density] = tail_.at(z);
      const double step = (level - cdf) / density;
      z = std::abs(step) * (1 - z) < 1e-4 ? z + step + z * step * step / 2
                                          : standard_normal::quantile(level);
      places[i] = median + deviation_ * (heights[i] < 0 ? -z : z);
    }
  }

  void areas(std::span<const double> starts, std::span<const double> stops,
             std::span<double> out) const override {
    for (std::size_t i = 0; i < starts.size(); ++i) {
      const double a = into_left_tail(starts[i]), b = into_left_tail(stops[i]);
      const double far = std::min(a, b), near = std::max(a, b);
      // The width comes from the unscaled ends, so that it is the same as in ∫ F.
      const double area = far > -40 ? (stops[i] - starts[i]) * mean_cdf(far, near)
                                    : deviation_ * standard_normal::cdf_integral(far, near);
      out[i] = stops[i] > median ? -area : area;
    }
  }

  std::optional<double> area_of(const Steps& steps, double unit) const override {
    const double first = steps.edges.front(), last = steps.edges.back();
    const double centre = first + (last - first) / 2, z = (centre - median) / deviation_;
    // Within this span the first term left out is below 1e-16 of the sum.
    const bool is_short = (last - first) / deviation_ * (1 + std::abs(z)) < 1.0 / 20;
    if (!is_short || std::abs(z) > 5 || (first <= median && median <= last)) return {};
    const auto [cdf, density] = tail_.at(-std::abs(z));
    const LocalCdf local{centre, deviation_, z, series_at(z, std::copysign(cdf, -z), density)};
    const double area = simd::kernels<NormalKernels>().area(steps, unit, local);
    return std::isfinite(area) ? std::optional(area) : std::nullopt;
  }

 private:
  static const LeftTail& left_tail() {
    static const LeftTail tail;
    return tail;
  }

  double into_left_tail(double x) const { return -std::abs(x - median) / deviation_; }

  double mean_cdf(double a, double b) const {
    const double width = b - a, z = a + width / 2, square = width * width;
    if (width * (1 - z) > 0.01) return standard_normal::cdf_integral(a, b) / width;
    const auto [cdf, density] = tail_.at(z);
    return cdf - density * z * square * (1.0 / 24 + (z * z - 3) * square * (1.0 / 1920));
  }

  double deviation_;
  const LeftTail& tail_ = left_tail();
};

}  // namespace

std::unique_ptr<LawCurve> normal_curve(double mean, double deviation) {
  return std::make_unique<NormalCurve>(mean, deviation);
}

}  // namespace steinbound::exact
