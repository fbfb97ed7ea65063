// N(0,1) in closed form. Each function keeps its relative accuracy in the left tail; mirror the
// argument for the right one.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace steinbound::standard_normal {

inline double density(double z) {
  return std::exp(-z * z / 2) * (std::numbers::inv_sqrtpi / std::numbers::sqrt2);
}

inline double cdf(double z) { return std::erfc(-z * (std::numbers::sqrt2 / 2)) / 2; }

// Ψ(z) = E (z - Z)+, the integral of the CDF up to z.
inline double shortfall(double z) { return z < -38 ? 0 : z * cdf(z) + density(z); }

// ∫ Φ from a to b >= a.
inline double cdf_integral(double a, double b) {
  if (a >= b) return 0;
  const double half = (b - a) / 2, z = a + half;
  if (!(half * (1 + std::abs(z)) < 0.25)) return shortfall(b) - shortfall(a);
  // Over a short span that difference cancels, so integrate the Taylor series about the middle:
  // the 2k-th derivative of Φ is -φ He_(2k-1), with the Hermite polynomials He.
  double even = 1, odd = z, factor = 1, series = 0;
  for (int n = 2; n <= 16; n += 2) {
    factor *= half * half * (1.0 / (n * (n + 1)));
    series += factor * odd;
    even = z * odd - (n - 1) * even;
    odd = z * even - n * odd;
  }
  return (b - a) * (cdf(z) - density(z) * series);
}

inline double quantile(double p) {
  if (p > 0.5) return -quantile(1 - p);
  if (p == 0.5) return 0;
  if (p == 0) return -std::numeric_limits<double>::infinity();
  // The start is exact at 1/2 and asymptotically right at 0. Then Halley's method on log Φ.
  p = std::max(p, std::numeric_limits<double>::min());
  const double t = -std::log(4 * p * (1 - p));
  double z = -std::sqrt(t * (2 - (2 - std::numbers::pi / 2) / (1 + t / 16)));
  for (int round = 0; round < 8; ++round) {
    const double level = cdf(z), slope = density(z) / level;
    const double newton = std::log(level / p) / slope;
    const double step = newton / (1 + newton * (z + slope) / 2);
    z -= step;
    if (std::abs(step) < 1e-6) break;
  }
  return z;
}

}  // namespace steinbound::standard_normal
