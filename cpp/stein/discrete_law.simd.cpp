#include "stein/discrete_law.hpp"

#include <functional>
#include <limits>

#include "simd/batch.hpp"

namespace steinbound::stein {
namespace {

using simd::Batch;
using simd::kLanes;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

void sum_about_origin(const Padded block, BlockSummary& summary) {
  Batch first(0.0), absolute(0.0), second(0.0);
  for (std::size_t k = 0; k < block.padded; k += kLanes) {
    Padded::fetch(block.source.companion, k);
    const Batch offset = Batch::load_unaligned(block.x + k) - summary.origin;
    const Batch term = offset * Batch::load_unaligned(block.p + k);
    first += term;
    absolute += xsimd::abs(term);
    second += term * offset;
  }
  summary.first = xsimd::reduce_add(first);
  summary.absolute = xsimd::reduce_add(absolute);
  summary.second = xsimd::reduce_add(second);
}

BlockSummary summarise(const Padded block) {
  Sum<Batch> mass;
  Batch moment(0.0), least(0.0);
  for (std::size_t k = 0; k < block.padded; k += kLanes) {
    const Batch p = Batch::load_unaligned(block.p + k);
    Padded::fetch(block.source.x, k);
    mass.add(p);
    moment += p * Batch::load_unaligned(block.x + k);
    least = xsimd::min(least, p);
  }
  BlockSummary summary{};
  summary.mass = xsimd::any(least < 0.0) ? kNan : xsimd::reduce_add(mass.value());
  summary.origin = summary.mass > 0 ? xsimd::reduce_add(moment) / summary.mass : 0.0;
  sum_about_origin(block, summary);
  if (summary.absolute < 2 * xsimd::abs(summary.first)) {
    // The spread is no more than the rounding of the origin, as it is for equal points.
    summary.origin += summary.first / summary.mass;
    sum_about_origin(block, summary);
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

void from_left(const Padded block, Centre centre, double carry, double* out) {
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

void from_right(const Padded block, Centre centre, double carry, double* out) {
  simd::PrefixScan<std::plus<>> scan(Batch(0.0));
  for (std::size_t done = 0; done < block.padded; done += kLanes) {
    block.fetch_ahead(done);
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
