#include "families/kernels.hpp"

#include <cmath>

#include "simd/batch.hpp"

namespace steinbound::families {
namespace {

using simd::Batch;
using simd::kLanes;

// A plain loop, which the compiler vectorises.
void locate(std::span<const double> values, const Slots& slots, std::int32_t* __restrict out) {
  const auto [middle, spread, last] = slots;
  for (std::size_t i = 0; i < values.size(); ++i) {
    // Written so that each rounded operation is monotone.
    const double offset = values[i] - middle, outward = 1 - spread / (std::abs(offset) + spread);
    const double place = (1 + std::copysign(outward, offset)) * (last / 2);
    out[i] = static_cast<std::int32_t>(place > 0 ? place : 0);
  }
}

Wave wave(std::span<const double> values, std::span<const double> weights, double origin,
          double frequency) {
  Batch cos(0.0), sin(0.0);
  const auto add = [&](Batch x, Batch weight) {
    const auto [sines, cosines] = xsimd::sincos((x - origin) * frequency);
    cos = xsimd::fma(weight, cosines, cos);
    sin = xsimd::fma(weight, sines, sin);
  };
  std::size_t i = 0;
  for (; i + kLanes <= values.size(); i += kLanes) {
    add(Batch::load_unaligned(&values[i]),
        weights.empty() ? Batch(1.0) : Batch::load_unaligned(&weights[i]));
  }
  if (i < values.size()) {
    double x[kLanes], weight[kLanes];
    for (std::size_t lane = 0; lane < kLanes; ++lane, ++i) {
      x[lane] = i < values.size() ? values[i] : origin;
      weight[lane] = i >= values.size() ? 0 : weights.empty() ? 1 : weights[i];
    }
    add(Batch::load_unaligned(x), Batch::load_unaligned(weight));
  }
  return {xsimd::reduce_add(cos), xsimd::reduce_add(sin)};
}

}  // namespace

STEINBOUND_KERNELS(FamilyKernels, locate, wave);

}  // namespace steinbound::families
