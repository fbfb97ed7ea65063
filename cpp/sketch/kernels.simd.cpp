#include "sketch/kernels.hpp"

#include <bit>

#include "simd/batch.hpp"

namespace steinbound::sketch {
namespace {

using simd::Batch;
using simd::kLanes;

// Calls visit on batches that between them hold every number, some perhaps twice.
template <class Visit>
XSIMD_INLINE void cover(std::span<const double> numbers, Visit visit) {
  if (numbers.size() < kLanes) {
    for (double x : numbers) visit(Batch(x));
    return;
  }
  const std::size_t last = numbers.size() - kLanes;
  for (std::size_t i = 0; i < last; i += kLanes) visit(Batch::load_unaligned(&numbers[i]));
  visit(Batch::load_unaligned(&numbers[last]));
}

double survey(const Block& block) {
  // x - x is +0, which has no bits set, unless x is infinite or NaN.
  Batch faults(0.0), least(1.0), largest(block.companion.empty() ? 1.0 : 0.0);
  cover(block.x, [&](Batch x) { faults |= x - x; });
  cover(block.companion, [&](Batch weight) {
    faults |= weight - weight;
    least = xsimd::min(least, weight);
    largest = xsimd::max(largest, weight);
  });
  return xsimd::all((faults == 0.0) & (least > 0.0)) ? xsimd::reduce_max(largest) : 0;
}

double total(std::span<const double> weights, double factor) {
  Batch sums[2] = {0.0, 0.0};
  std::size_t i = 0;
  for (; i + 2 * kLanes <= weights.size(); i += 2 * kLanes) {
    for (std::size_t k : {0, 1})
      sums[k] += Batch::load_unaligned(&weights[i + k * kLanes]) * factor;
  }
  double sum = xsimd::reduce_add(sums[0] + sums[1]);
  for (; i < weights.size(); ++i) sum += weights[i] * factor;
  return sum;
}

std::pair<std::size_t, double> skim(const Block& block, double value, double factor,
                                    BlockBuffer<Located::kSize>& __restrict rest) {
  const std::size_t size = block.size();
  const double *const x = block.x.data(), *const weights = block.companion.data();
  std::size_t kept = 0;
  if (block.companion.empty()) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < size; ++i) kept += bits_of(rest.x[kept] = x[i]) != bits_of(value);
    return {kept, static_cast<double>(size - kept) * factor};
  }
  double skimmed[Located::kSize];
  for (std::size_t i = 0; i < size; ++i) {
    rest.companion[kept] = skimmed[i - kept] = weights[i];
    kept += bits_of(rest.x[kept] = x[i]) != bits_of(value);
  }
  return {kept, total({skimmed, size - kept}, factor)};
}

// Writes each value's load, and calls place(i, its bits). The compiler vectorises the loops.
template <class Place>
XSIMD_INLINE void weigh(const Block& block, unsigned shift, double factor, Load* __restrict loads,
                        Place place) {
  const std::uint64_t mask = offset_mask(shift);
  const double* __restrict values = block.x.data(), * __restrict weights = block.companion.data();
  const auto one = [&](std::size_t i, double mass) {
    const std::uint64_t bits = bits_of(values[i]);
    // Before AVX-512 no instruction converts a 64-bit integer, so it is put in a mantissa.
    const double offset = std::bit_cast<double>((bits & mask) | bits_of(0x1p52)) - 0x1p52;
    loads[i].mass = mass;
    loads[i].moment = mass * offset;
    place(i, bits);
  };
  const std::size_t size = block.size();
  if (block.companion.empty()) {
    for (std::size_t i = 0; i < size; ++i) one(i, factor);
  } else {
    for (std::size_t i = 0; i < size; ++i) one(i, weights[i] * factor);
  }
}

void locate(const Block& block, unsigned shift, double factor, Located& __restrict out) {
  weigh(block, shift, factor, out.loads, [&](std::size_t i, std::uint64_t bits) {
    out.keys[i] = bits & ~offset_mask(shift);
    out.slots[i] = home_of(out.keys[i], shift);
  });
}

void frame(const Block& block, Window window, double factor, Located& __restrict out) {
  weigh(block, window.shift, factor, out.loads,
        [&](std::size_t i, std::uint64_t bits) { out.slots[i] = window.place_of(bits); });
}

void pack(const Block& block, Window window, Located& __restrict out) {
  const std::uint64_t mask = offset_mask(window.shift),
                      one = std::uint64_t{1} << window.count_bit();
  const double* __restrict values = block.x.data();
  for (std::size_t i = 0, size = block.size(); i < size; ++i) {
    const std::uint64_t bits = bits_of(values[i]);
    out.keys[i] = (bits & mask) | one;
    out.slots[i] = window.place_of(bits);
  }
}

}  // namespace

STEINBOUND_KERNELS(SketchKernels, survey, total, skim, locate, frame, pack);

}  // namespace steinbound::sketch
