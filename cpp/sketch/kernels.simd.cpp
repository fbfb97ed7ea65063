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

// These are plain loops, which the compiler vectorises.
template <bool Weighted>
void locate_all(const double* __restrict values, const double* __restrict weights, std::size_t size,
                unsigned shift, double factor, Located& __restrict out) {
  const std::uint64_t mask = offset_mask(shift);
  for (std::size_t i = 0; i < size; ++i) {
    const std::uint64_t bits = bits_of(values[i]);
    // Before AVX-512 no instruction converts a 64-bit integer, so it is put in a mantissa.
    const double offset = std::bit_cast<double>((bits & mask) | bits_of(0x1p52)) - 0x1p52;
    const double mass = Weighted ? weights[i] * factor : factor;
    out.keys[i] = bits & ~mask;
    out.slots[i] = home_of(bits & ~mask, shift);
    out.loads[i].mass = mass;
    out.loads[i].moment = mass * offset;
  }
}

void locate(const Block& block, unsigned shift, double factor, Located& out) {
  const auto run = block.companion.empty() ? locate_all<false> : locate_all<true>;
  run(block.x.data(), block.companion.data(), block.x.size(), shift, factor, out);
}

bool frame(std::span<const double> values, Window window, Framed& __restrict out) {
  const std::uint64_t mask = offset_mask(window.shift), one = std::uint64_t{1} << window.sum_bits();
  std::uint64_t any_outside = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::uint64_t bits = bits_of(values[i]);
    const std::uint64_t number = magnitude_of(bits, window.shift) - window.first;
    // All ones outside the window, without the 64-bit comparison that SSE2 lacks.
    const std::uint64_t outside = 0 - ((0 - number / Window::kSize) >> 63);
    const std::uint64_t place = number + (bits >> 63) * Window::kSize;
    out.places[i] = (place & ~outside) | (Window::kOutside & outside);
    out.tallies[i] = ((bits & mask) | one) & ~outside;
    any_outside |= outside;
  }
  return any_outside != 0;
}

}  // namespace

STEINBOUND_KERNELS(Kernels, survey, locate, frame);

}  // namespace steinbound::sketch
