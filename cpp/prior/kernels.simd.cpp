#include "prior/kernels.hpp"

#include <bit>

#include "simd/batch.hpp"

namespace steinbound::prior {
namespace {

using simd::Batch;
using simd::kLanes;

static_assert(kLanes <= kOverread);

// Σ term(i), where `term` takes a position and a zero of the type to load: a batch or a double.
template <class Term>
XSIMD_INLINE double sum(std::size_t size, Term term) {
  Batch sums[4] = {0.0, 0.0, 0.0, 0.0};
  std::size_t i = 0;
  for (; i + 4 * kLanes <= size; i += 4 * kLanes) {
    for (std::size_t k = 0; k < 4; ++k) sums[k] += term(i + k * kLanes, Batch(0.0));
  }
  for (; i + kLanes <= size; i += kLanes) sums[0] += term(i, Batch(0.0));
  double total = xsimd::reduce_add((sums[0] + sums[1]) + (sums[2] + sums[3]));
  for (; i < size; ++i) total += term(i, 0.0);
  return total;
}

XSIMD_INLINE Batch load(const double* x, Batch) { return Batch::load_unaligned(x); }
XSIMD_INLINE double load(const double* x, double) { return *x; }

UnitMap to_unit(std::span<const double> x, double* out) {
  const double* data = x.data();
  const std::size_t size = x.size();
  Batch lows(data[0]), highs(data[0]), poison(0.0);
  std::size_t i = 0;
  for (; i + kLanes <= size; i += kLanes) {
    const Batch values = Batch::load_unaligned(data + i);
    lows = xsimd::min(lows, values);
    highs = xsimd::max(highs, values);
    poison += values * 0.0;
  }
  double least = xsimd::reduce_min(lows), most = xsimd::reduce_max(highs);
  double nan_unless_finite = xsimd::reduce_add(poison);
  for (; i < size; ++i) {
    least = data[i] < least ? data[i] : least;
    most = data[i] > most ? data[i] : most;
    nan_unless_finite += data[i] * 0.0;
  }
  const double range = most - least;
  // The reciprocal of a subnormal range would overflow.
  const double lift = range < 0x1p-900 ? 0x1p200 : 1.0;
  const double factor = range > 0 ? 1 / (range * lift) : 0.0;
  for (i = 0; i < size; ++i) out[i] = (data[i] - least) * lift * factor;
  return {least, range + range * 0.0 + nan_unless_finite};
}

// The bits of a positive float grow with its logarithm.
XSIMD_INLINE std::uint64_t compressed(double x, KeyMap map) {
  const double offset = x - map.centre;
  const std::uint64_t size = std::bit_cast<std::uint64_t>(__builtin_fabs(offset) + map.scale) -
                             std::bit_cast<std::uint64_t>(map.scale);
  const std::uint64_t negative = -(std::bit_cast<std::uint64_t>(offset) >> 63);
  return (size ^ negative) - negative;
}

void keys(std::span<const double> x, KeyMap map, std::uint64_t* out) {
  const double* data = x.data();
  const std::size_t size = x.size();
  // Scaling can round the greatest value up by an ulp.
  const std::uint64_t least = compressed(0.0, map), most = compressed(1 + 0x1p-50, map);
  const int width = 64 - __builtin_clzll(most - least);
  const int shift = width > map.bits ? width - map.bits : 0;
  for (std::size_t i = 0; i < size; ++i) {
    out[i] = (compressed(data[i], map) - least) >> shift << 32 | i;
  }
}

double centre(std::span<const double> x, double* out) {
  const double* data = x.data();
  const std::size_t size = x.size();
  const double total = sum(size, [&](std::size_t i, auto type) { return load(data + i, type); });
  const double mean = total / static_cast<double>(size);
  for (std::size_t i = 0; i < size; ++i) out[i] = data[i] - mean;
  return mean;
}

double dot(std::span<const double> x, const double* y) {
  return sum(x.size(), [data = x.data(), y](std::size_t i, auto type) {
    return load(data + i, type) * load(y + i, type);
  });
}

void weigh(std::span<double> x, const double* factors, double origin) {
  double* data = x.data();
  for (std::size_t i = 0, size = x.size(); i < size; ++i) data[i] = factors[i] * (data[i] - origin);
}

void lagged_products(std::span<const double> x, std::size_t first_lag, double* out) {
  Batch sums[kLagsAtOnce];
  for (Batch& total : sums) total = 0.0;
  for (const double *now = x.data(), *end = now + x.size(); now < end; now += kLanes) {
    const Batch values = Batch::load_unaligned(now);
    for (std::size_t k = 0; k < kLagsAtOnce; ++k) {
      sums[k] = xsimd::fma(values, Batch::load_unaligned(now + first_lag + k), sums[k]);
    }
  }
  for (std::size_t k = 0; k < kLagsAtOnce; ++k) out[k] = xsimd::reduce_add(sums[k]);
}

}  // namespace

STEINBOUND_KERNELS(DrawKernels, to_unit, keys, centre, dot, weigh, lagged_products);

}  // namespace steinbound::prior
