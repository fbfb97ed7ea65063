#include "mle/block.hpp"

#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#include "base/prefetch.hpp"
#include "simd/batch.hpp"

namespace steinbound::mle {
namespace {

using simd::Batch;
using simd::kLanes;
using simd::Mask;
using Bits = xsimd::batch<std::uint64_t>;

// Independent accumulators, which hide the latency of an addition or a product.
constexpr std::size_t kChains = 4;
constexpr std::size_t kStep = kChains * kLanes;

struct Batches {
  const double* values;
  std::size_t size;

  // Calls visit(chain, x, or_else) for each batch x. Lanes past the end repeat the first value, and
  // or_else(y, neutral) is y with `neutral` in those lanes.
  template <class Visit>
  XSIMD_INLINE void each(Visit visit) const {
    const auto full = [](Batch y, double) { return y; };
    std::size_t i = 0;
    for (; i + kStep <= size; i += kStep) {
#pragma GCC unroll 4
      for (std::size_t chain = 0; chain < kChains; ++chain) {
        visit(chain, Batch::load_unaligned(values + i + chain * kLanes), full);
      }
    }
    for (; i < size; i += kLanes) {
      alignas(64) double last[kLanes];
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        last[lane] = values[i + lane < size ? i + lane : 0];
      }
      const Mask present = simd::lane_numbers() < Batch(static_cast<double>(size - i));
      visit(0, Batch::load_aligned(last),
            [&](Batch y, double neutral) { return xsimd::select(present, y, Batch(neutral)); });
    }
  }
};

struct BlockRange {
  double least;
  double most;
};

// It may overlook a NaN. With Whole, both ends are NaN if a value has a fraction.
template <bool Whole>
BlockRange range_of(const Batches& block) {
  const Batch first(block.values[0]);
  Batch least[kChains] = {first, first, first, first};
  Batch most[kChains] = {first, first, first, first};
  Batch fractions(0.0);
  block.each([&](std::size_t chain, Batch x, auto) {
    least[chain] = xsimd::min(least[chain], x);
    most[chain] = xsimd::max(most[chain], x);
    if constexpr (Whole) fractions |= x - xsimd::nearbyint(x);
  });
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  if (xsimd::any(fractions != Batch(0.0))) return {kNan, kNan};
  using xsimd::max, xsimd::min;
  return {xsimd::reduce_min(min(min(least[0], least[1]), min(least[2], least[3]))),
          xsimd::reduce_max(max(max(most[0], most[1]), max(most[2], most[3])))};
}

// Each chain starts from a bias above any partial sum. What an addition rounds away is then found
// in two operations, not the five of Sum::add. And the chains less their bias all lie on one grid,
// so they add up exactly.
Sum<> total_of(const Batches& block, BlockRange range, const Values& next) {
  const double size = -range.least > range.most ? -range.least : range.most;
  const Batch bias(size * (4 * kBlock));
  Batch highs[kChains] = {bias, bias, bias, bias};
  Batch lows[kChains] = {0.0, 0.0, 0.0, 0.0};
  // The block is in the cache by now, so the memory is free to fetch what follows it.
  const std::byte* const source = next.data;
  const std::ptrdiff_t step = 8 * next.stride;
  std::ptrdiff_t ahead = 0;
  block.each([&](std::size_t chain, Batch x, auto or_else) {
    if (chain * sizeof(Batch) % 64 == 0) {
      prefetch(source, ahead);
      if (step > 64) prefetch(source, ahead + step / 2);
      ahead += step;
    }
    const Batch term = or_else(x, 0.0), high = highs[chain] + term;
    lows[chain] += term - (high - highs[chain]);
    highs[chain] = high;
  });
  const Batch high =
      ((highs[0] - bias) + (highs[1] - bias)) + ((highs[2] - bias) + (highs[3] - bias));
  Sum<> total{xsimd::reduce_add(high), 0};
  total.add(xsimd::reduce_add((lows[0] + lows[1]) + (lows[2] + lows[3])));
  return total;
}

bool has_nan(const Batches& block) {
  bool found = false;
  block.each([&](std::size_t, Batch x, auto) { found |= xsimd::any(xsimd::isnan(x)); });
  return found;
}

// The corrected two-pass formula: with d = x - c for c near the mean, Σd² - (Σd)²/n.
void squares_of(const Batches& block, BlockRange range, SampleSums& out) {
  if (range.least == range.most) return;
  out.unit = unit_for(range.most - range.least);
  const double centre = out.total.value() / out.count, scale = 1 / out.unit;
  const Batch shift(-centre * scale);
  Batch seconds[kChains] = {0.0, 0.0, 0.0, 0.0};
  block.each([&](std::size_t chain, Batch x, auto or_else) {
    const Batch d = or_else(xsimd::fma(x, Batch(scale), shift), 0.0);
    seconds[chain] = xsimd::fma(d, d, seconds[chain]);
  });
  const double first = (std::fma(-centre, out.count, out.total.high) + out.total.low) * scale;
  const double second = xsimd::reduce_add((seconds[0] + seconds[1]) + (seconds[2] + seconds[3]));
  out.squares.high = second - first * first / out.count;
}

// Σ ln y for normal numbers y = factor(x), as the logarithm of their product. The exponents are
// added as integers and the mantissas multiplied, so a block takes one logarithm and not 2,048.
template <class Factor>
double log_of_product(const Batches& block, Factor factor) {
  Bits exponents(0);
  const auto mantissa = [&](Batch y) {
    const Bits bits = xsimd::bitwise_cast<std::uint64_t>(y);
    exponents += (bits >> 52) - Bits(1023);
    return xsimd::bitwise_cast<double>((bits & Bits((1ull << 52) - 1)) | Bits(1023ull << 52));
  };
  Batch products[kChains] = {1.0, 1.0, 1.0, 1.0};
  block.each([&](std::size_t chain, Batch x, auto or_else) {
    products[chain] *= mantissa(or_else(factor(x), 1.0));
  });
  Batch product(1.0);
  for (const Batch chain : products) product *= mantissa(chain);
  const double rest = xsimd::reduce_mul(product);
  const auto exponent = static_cast<std::int64_t>(xsimd::reduce_add(exponents));
  return static_cast<double>(exponent) * std::numbers::ln2 + std::log(rest);
}

// Σ ln(1 + d) for small d = excess(x). A product near 1 would round away the digits of d, so each
// chain keeps its product less 1: (1 + q)(1 + d) - 1 = q + (d + qd).
template <class Excess>
double log_near_one(const Batches& block, Excess excess) {
  Batch chains[kChains] = {0.0, 0.0, 0.0, 0.0};
  const auto times = [](Batch q, Batch d) { return q + xsimd::fma(q, d, d); };
  block.each([&](std::size_t chain, Batch x, auto or_else) {
    chains[chain] = times(chains[chain], or_else(excess(x), 0.0));
  });
  return xsimd::reduce_add(
      xsimd::log1p(times(times(chains[0], chains[1]), times(chains[2], chains[3]))));
}

// The most that a factor may differ from 1 in log_near_one: a lane's product then stays above 1/e.
constexpr double kNear = 2.0 / kBlock;

double logs_of(const Batches& block, BlockRange range) {
  if (range.least >= 1 - kNear && range.most <= 1 + kNear) {
    return log_near_one(block, [](Batch x) { return x - 1.0; });
  }
  if (range.least >= std::numeric_limits<double>::min()) {
    return log_of_product(block, [](Batch x) { return x; });
  }
  Sum<> logs;  // a subnormal's mantissa is not in [1, 2)
  for (std::size_t i = 0; i < block.size; ++i) logs.add(std::log(block.values[i]));
  return logs.value();
}

double complement_logs_of(const Batches& block, BlockRange range) {
  return range.most <= kNear ? log_near_one(block, [](Batch x) { return -x; })
                             : log_of_product(block, [](Batch x) { return 1.0 - x; });
}

bool summarise(const double* values, std::size_t size, const Values& next, const Recipe& recipe,
               SampleSums& out) {
  const Batches block{values, size};
  out = {};
  out.count = static_cast<double>(size);
  const BlockRange range = recipe.whole ? range_of<true>(block) : range_of<false>(block);
  if (!(range.least >= recipe.least && range.most <= recipe.most)) return false;
  out.least = range.least;
  out.most = range.most;
  out.total = total_of(block, range, next);
  if (std::isnan(out.total.high) && has_nan(block)) return false;
  if (recipe.extra == Extra::squares) squares_of(block, range, out);
  if (recipe.extra == Extra::log) out.logs.high = logs_of(block, range);
  if (recipe.extra == Extra::log_complement) out.logs.high = complement_logs_of(block, range);
  return true;
}

}  // namespace

STEINBOUND_KERNELS(BlockKernels, summarise);

}  // namespace steinbound::mle
