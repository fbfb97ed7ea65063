#include "distance/exact/normal_curve.hpp"

#include "distance/exact/for_steps.hpp"

namespace steinbound::exact {
namespace {

// On a step, at s deviations from its start, the integrand is e(s) = gap - s (φ + s (...)). It
// falls, so with I its integral and t the point nearest to its root, the area is 2 I(t) - I(width).
double area(const Steps& steps, double unit, const LocalCdf& cdf) {
  const auto& c = cdf.series;
  const double scale = 1 / cdf.deviation, per_unit = 1 / unit;
  Batch total(0.0), widest(0.0);
  for_steps(steps, [&](Batch left, Batch right, Batch height) {
    const Batch d = (left - cdf.centre) * scale, width = (right - left) * scale, z = d + cdf.z;
    Batch rise(c[7]), density(7 * c[7]);
    for (int k = 6; k > 0; --k) {
      rise = xsimd::fma(rise, d, Batch(c[k]));
      density = xsimd::fma(density, d, Batch(k * c[k]));
    }
    const Batch gap = xsimd::fnma(rise, d, xsimd::fms(height, Batch(per_unit), Batch(c[0])));
    // The integral of Φ(z + s) - Φ(z) is φ s² (1/2 + s (a + s (b + s e))).
    const Batch a = z * (-1.0 / 6), b = (z * z - 1.0) * (1.0 / 24);
    const Batch e = z * (3.0 - z * z) * (1.0 / 120);
    const auto integral = [&](Batch s) {
      const Batch curve = xsimd::fma(s, xsimd::fma(s, xsimd::fma(s, e, b), a), Batch(0.5));
      return s * xsimd::fnma(density * s, curve, gap);
    };
    const auto within = [&](Batch s) { return xsimd::min(xsimd::max(s, Batch(0.0)), width); };
    // The area is stationary at the root, so an error in that counts only squared.
    const Batch straight = within(gap / density);
    const Batch root = within(xsimd::fma(z * straight, straight * 0.5, gap / density));
    total += 2.0 * integral(root) - integral(width);
    widest = xsimd::max(widest, width);
  });
  const bool is_fine = xsimd::reduce_max(widest) * (1 + __builtin_fabs(cdf.z)) < 2e-3;
  return is_fine ? xsimd::reduce_add(total) * cdf.deviation : __builtin_nan("");
}

}  // namespace

STEINBOUND_KERNELS(NormalKernels, area);

}  // namespace steinbound::exact
