#include "watch/survey.hpp"

#include "base/prefetch.hpp"
#include "simd/batch.hpp"

namespace steinbound::watch {
namespace {

using simd::Batch;
using simd::kLanes;
using Words = xsimd::batch<std::uint64_t>;
using Shorts = xsimd::batch<std::uint16_t>;

XSIMD_INLINE Words words(Batch x) { return xsimd::bitwise_cast<std::uint64_t>(x); }
XSIMD_INLINE Batch bits(Words x) { return xsimd::bitwise_cast<double>(x); }

struct AddWords {
  XSIMD_INLINE Batch operator()(Batch a, Batch b) const { return bits(words(a) + words(b)); }
};

struct OddLanes {
  static constexpr std::uint64_t get(std::size_t lane, std::size_t) { return 2 * lane + 1; }
};

// The entry of each value's bin, which is among the `Size` from `First` on.
template <std::size_t First, std::size_t Size>
XSIMD_INLINE Batch look_up(Batch x, const Batch* edges, const Batch* entries) {
  if constexpr (Size == 1) {
    return entries[First];
  } else {
    constexpr std::size_t kHalf = Size / 2;
    return xsimd::select(x > edges[First + kHalf - 1],
                         look_up<First + kHalf, kHalf>(x, edges, entries),
                         look_up<First, kHalf>(x, edges, entries));
  }
}

// Writes the running total after each value, and each run's counts. Returns whether all are finite.
bool accumulate(const Bins& bins, Packed start, const double* x, std::size_t size, Packed* totals,
                Survey::Run* runs) {
  // A bin's count is a field of 4 bits. The top byte of its entry says where that field is.
  Batch edges[kEdges], entries[kBins];
  for (std::size_t k = 0; k < kEdges; ++k) edges[k] = Batch(bins.edges[k]);
  for (Packed bin = 0; bin < kBins; ++bin) entries[bin] = bits(Words(bins.scores[bin] | bin << 58));
  const Words scores(~Packed{0} >> 8), nibbles(0x0f0f0f0f0f0f0f0f), bytes(0x00ff00ff00ff00ff);
  simd::PrefixScan<AddWords> scan(Batch(0.0));
  Batch faults(0.0);
  for (std::size_t i = 0; i < size; ++runs) {
    Words even(0), odd(0);
    for (const std::size_t end = i + kRun; i < end;) {
      Words fields(0);
#pragma GCC unroll 2
      for (int batch = 0; batch < 8; ++batch, i += kLanes) {
        if (batch * kLanes % 8 == 0) prefetch(x + i, kFarAhead);
        const Batch value = Batch::load_unaligned(x + i);
        const Words entry = words(look_up<0, kBins>(value, edges, entries));
        faults |= value - value;
        // The compiler's own shift, since xsimd's goes lane by lane.
        fields += Words(Words(1).data << (entry >> 56).data);
        (words(scan(bits(entry & scores))) + Words(start)).store_aligned(totals + i);
      }
      even += fields & nibbles;
      odd += (fields >> 4) & nibbles;
    }
    // Word k has the counts of bins k, k + 4, k + 8 and k + 12.
    const Words spread[] = {even & bytes, odd & bytes, (even >> 8) & bytes, (odd >> 8) & bytes};
    for (std::size_t k = 0; k < 4; ++k) {
      const Packed four = xsimd::reduce_add(spread[k]);
      for (std::size_t j = 0; j < 4; ++j) runs->counts[k + 4 * j] = four >> 16 * j;
    }
    runs->sums = totals[i - 1] - (i > kRun ? totals[i - kRun - 1] : start);
  }
  return xsimd::all(faults == Batch(0.0));
}

// Over totals[i] - totals[i - lag], for i from `first` up to `end`.
XSIMD_INLINE Reach reach_of(const Packed* totals, std::size_t lag, std::size_t first,
                            std::size_t end) {
  const Packed* earlier = totals - lag;
  Reach reach;
  if (first + kLanes > end) {
    for (std::size_t i = first; i < end; ++i) {
      reach.include({totals[i] - earlier[i], totals[i] - earlier[i]});
    }
    return reach;
  }
  const auto sums_at = [&](std::size_t i) {
    const Words sums = Words::load_unaligned(totals + i) - Words::load_unaligned(earlier + i);
    return xsimd::bitwise_cast<std::uint16_t>(sums);
  };
  Shorts least = sums_at(end - kLanes), most = least;
  for (std::size_t i = first; i + 2 * kLanes <= end + kLanes - 1; i += 2 * kLanes) {
    const Shorts a = sums_at(i), b = sums_at(i + 2 * kLanes <= end ? i + kLanes : i);
    least = xsimd::min(least, xsimd::min(a, b));
    most = xsimd::max(most, xsimd::max(a, b));
  }
  alignas(64) Packed lows[kLanes], highs[kLanes];
  xsimd::bitwise_cast<std::uint64_t>(least).store_aligned(lows);
  xsimd::bitwise_cast<std::uint64_t>(most).store_aligned(highs);
  for (std::size_t lane = 0; lane < kLanes; ++lane) reach.include({lows[lane], highs[lane]});
  return reach;
}

void survey(const Bins& bins, const Trail& before, Count t, Count first, const double* x,
            std::size_t size, Survey& out) {
  // One level's totals at a time, after those that its trail holds.
  alignas(64) Packed room[kSlots + kTile];
  Packed* const totals = room + kSlots;
  out.size = size;
  out.finite = accumulate(bins, before.totals[0][slot(t, 0)], x, size, totals, out.runs);
  for (std::size_t level = 0, count = size; level < kShortLevels; ++level, count /= 2) {
    const Count stride = Count{1} << level;
    for (std::size_t k = 0; k < kSlots; ++k) {
      room[k] = before.totals[level][(slot(t, level) + 1 + k) % kSlots];
    }
    for (std::size_t window = 2 * level; window < 2 * level + 2; ++window) {
      const Count ready = first + length_of(window);
      const std::size_t early = ready > t ? (ready - t - 1) / stride : 0;
      out.reach[window] = reach_of(totals, strides_in(window), early, count);
    }
    for (std::size_t k = 0; k < kSlots; ++k) {
      out.trail.totals[level][(slot(t + size, level) + 1 + k) % kSlots] = room[count + k];
    }
    // The next level has every second total.
    constexpr auto kOdd = xsimd::make_batch_constant<std::uint64_t, OddLanes, Batch::arch_type>();
    for (std::size_t i = 0; i < count; i += 2 * kLanes) {
      const Batch a = bits(Words::load_aligned(totals + i));
      const Batch b = bits(Words::load_aligned(totals + i + kLanes));
      words(xsimd::shuffle(a, b, kOdd)).store_aligned(totals + i / 2);
    }
  }
}

}  // namespace

STEINBOUND_KERNELS(SurveyKernels, survey);

}  // namespace steinbound::watch
