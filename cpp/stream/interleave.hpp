// Within a block each lane holds one run of neighbouring values, and a batch takes the same place
// of every run. A prefix sum is then one addition a batch, where the natural order would need
// shuffles for every sum. Include only from *.simd.cpp files.
#pragma once

#include <array>
#include <cstring>

#include "simd/batch.hpp"
#include "stream/path.hpp"

namespace steinbound::stream {
namespace {

using simd::Batch;
using simd::kLanes;

constexpr std::size_t kRun = kBlock / kLanes;

template <std::size_t Side, bool Second>
struct SwappedCorners {
  static constexpr std::uint64_t get(std::size_t lane, std::size_t lanes) {
    const std::size_t from = Second ? lane | Side : lane & ~Side;
    return lane & Side ? lanes + from : from;
  }
};

// Swaps the off-diagonal corners of each 2 by 2 square, then of each 4 by 4, and so on.
template <std::size_t Side = 1>
XSIMD_INLINE void transpose(Batch (&square)[kLanes]) {
  if constexpr (Side < kLanes) {
    using Arch = Batch::arch_type;
#pragma GCC unroll 8
    for (std::size_t row = 0; row < kLanes; ++row) {
      if (row & Side) continue;
      const Batch a = square[row], b = square[row + Side];
      square[row] = xsimd::shuffle(
          a, b, xsimd::make_batch_constant<std::uint64_t, SwappedCorners<Side, false>, Arch>());
      square[row + Side] = xsimd::shuffle(
          a, b, xsimd::make_batch_constant<std::uint64_t, SwappedCorners<Side, true>, Arch>());
    }
    transpose<2 * Side>(square);
  }
}

template <class T>
XSIMD_INLINE Batch load_widened(const std::byte* natural, std::size_t place) {
  T narrow[kLanes];
  std::memcpy(narrow, natural + place * sizeof(T), sizeof narrow);
#if defined(__AVX512F__)
  // xsimd has no widening load, and GCC 12 makes five instructions of this one.
  if constexpr (std::is_same_v<T, float>) return _mm512_cvtps_pd(_mm256_loadu_ps(narrow));
#elif defined(__AVX__)
  if constexpr (std::is_same_v<T, float>) return _mm256_cvtps_pd(_mm_loadu_ps(narrow));
#endif
  return Batch::load_unaligned(narrow);
}

// Calls take(i, batch) for each interleaved batch of a block that lies in the stream's order.
template <class Take>
XSIMD_INLINE void interleave(const Packed source, Take take) {
  for (std::size_t place = 0; place < kRun; place += kLanes) {
    Batch square[kLanes];
    const auto load = [&]<class T>(T) {
#pragma GCC unroll 8
      for (std::size_t run = 0; run < kLanes; ++run) {
        square[run] = load_widened<T>(source.data, run * kRun + place);
      }
    };
    source.is_float ? load(float{}) : load(double{});
    transpose(square);
#pragma GCC unroll 8
    for (std::size_t k = 0; k < kLanes; ++k) take((place + k) * kLanes, square[k]);
  }
}

[[maybe_unused]] void deinterleave(const double* interleaved, double* natural) {
  for (std::size_t place = 0; place < kRun; place += kLanes) {
    Batch square[kLanes];
#pragma GCC unroll 8
    for (std::size_t k = 0; k < kLanes; ++k)
      square[k] = Batch::load_aligned(interleaved + (place + k) * kLanes);
    transpose(square);
#pragma GCC unroll 8
    for (std::size_t run = 0; run < kLanes; ++run)
      square[run].store_unaligned(natural + run * kRun + place);
  }
}

// The place in the block of each interleaved value, counted from the block's middle.
constexpr double kMiddle = kBlock / 2;
alignas(64) constexpr auto kOffsets = [] {
  std::array<double, kBlock> offsets{};
  for (std::size_t i = 0; i < kBlock; ++i) {
    offsets[i] = static_cast<double>(i % kLanes * kRun + i / kLanes) - kMiddle;
  }
  return offsets;
}();

}  // namespace
}  // namespace steinbound::stream
