#include "stein/discrete_law.hpp"

#include <functional>
#include <limits>

#include "simd/batch.hpp"

namespace steinbound::stein {
namespace {

using simd::Batch;
using simd::kLanes;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// The weighted mean of a few batches from across the block, which is usually near enough its own.
double guess_mean(const Padded& block) {
  Batch mass(0.0), moment(0.0);
  for (std::size_t third = 0; third <= 3; ++third) {
    const std::size_t k = (block.padded - kLanes) * third / 3;
    const Batch p = Batch::load_unaligned(block.p + k);
    mass += p;
    moment += p * Batch::load_unaligned(block.x + k);
  }
  const double total = xsimd::reduce_add(mass);
  return total > 0 ? xsimd::reduce_add(moment) / total : 0.0;
}

BlockSummary sum_about(const Padded& block, double origin) {
  Sum<Batch> mass;
  Batch first(0.0), absolute(0.0), second(0.0), least(0.0);
  for (std::size_t k = 0; k < block.padded; k += 2 * kLanes) {
    block.fetch_ahead(k);
    block.fetch_ahead(k + kLanes);
    const Batch p = Batch::load_unaligned(block.p + k);
    const Batch q = Batch::load_unaligned(block.p + k + kLanes);
    const Batch x = Batch::load_unaligned(block.x + k) - origin;
    const Batch y = Batch::load_unaligned(block.x + k + kLanes) - origin;
    mass.add(p + q);
    least = xsimd::min(least, xsimd::min(p, q));
    first += x * p + y * q;
    absolute += xsimd::abs(x * p) + xsimd::abs(y * q);
    second += x * p * x + y * q * y;
  }
  return {xsimd::any(least < 0.0) ? kNan : xsimd::reduce_add(mass.value()), origin,
          xsimd::reduce_add(first), xsimd::reduce_add(absolute), xsimd::reduce_add(second)};
}

BlockSummary summarise(const Padded& block) {
  BlockSummary summary = sum_about(block, guess_mean(block));
  // An origin that is further from the mean than the points are is moved. Each move gains about 16
  // digits, so a few more than 40 span all of float64.
  for (int moves = 0; moves < 48 && summary.absolute < 2 * xsimd::abs(summary.first); ++moves) {
    const double origin = summary.origin + summary.first / summary.mass;
    if (origin == summary.origin) break;
    summary = sum_about(block, origin);
  }
  return summary;
}

XSIMD_INLINE Batch terms(const Padded& block, std::size_t k, Centre centre, Batch p) {
  return (Batch::load_unaligned(block.x + k) - centre.high - centre.low) * p;
}

XSIMD_INLINE Batch per_weight(Batch sum, Batch p) {
  return xsimd::select(p > 0.0, sum / p, Batch(kNan));
}

struct ReversedLanes {
  static constexpr std::uint64_t get(std::size_t lane, std::size_t lanes) {
    return lanes - 1 - lane;
  }
};

XSIMD_INLINE Batch reversed(Batch values) {
  return xsimd::swizzle(
      values, xsimd::make_batch_constant<std::uint64_t, ReversedLanes, Batch::arch_type>());
}

void from_left(const Padded& given, Centre centre, double carry, double* out) {
  const Padded block = given;  // in registers, which no store to `out` can change
  simd::PrefixScan<std::plus<>> scan(Batch(0.0));
  Batch before(0.0);
  for (std::size_t k = 0; k < block.padded; k += kLanes) {
    const Batch p = Batch::load_unaligned(block.p + k);
    block.fetch_ahead(k);
    const Batch sums = scan(terms(block, k, centre, p));
    // Shifted by a lane: subtracting a point's own term again would cancel in a tail.
    per_weight(simd::shift_in<1>(before, sums) + carry, p).store_unaligned(out + k);
    before = sums;
  }
}

void from_right(const Padded& given, Centre centre, double carry, double* out) {
  const Padded block = given;  // in registers, which no store to `out` can change
  simd::PrefixScan<std::plus<>> scan(Batch(0.0));
  for (std::size_t done = 0; done < block.padded; done += kLanes) {
    block.fetch_ahead(done);
    // The processor does not foresee blocks that go forward while each is written backward.
    prefetch<Fetch::to_write>(out, (kBlock + done) * sizeof(double));
    const std::size_t k = block.padded - kLanes - done;
    const Batch p = Batch::load_unaligned(block.p + k);
    const Batch sums = reversed(scan(reversed(terms(block, k, centre, p))));
    per_weight(-carry - sums, p).store_unaligned(out + k);
  }
}

bool difference(const Padded& block, const Padded& next, double* out) {
  simd::Mask sound(true);
  for (std::size_t k = 0; k < block.padded; k += kLanes) {
    const Batch p = Batch::load_unaligned(block.p + k);
    const Batch ratio = Batch::load_unaligned(next.p + k) / p;
    const Batch value =
        Batch::load_unaligned(next.x + k) * ratio - Batch::load_unaligned(block.x + k);
    value.store_unaligned(out + k);
    const simd::Mask padding = simd::lane_numbers() + double(k) >= double(block.size);
    sound = sound & (padding | ((p > 0.0) & (xsimd::abs(value) + p < HUGE_VAL)));
  }
  return xsimd::all(sound);
}

}  // namespace

STEINBOUND_KERNELS(DiscreteKernels, summarise, from_left, from_right, difference);

}  // namespace steinbound::stein
