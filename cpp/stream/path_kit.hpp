// What a path is written with. Include only from paths.simd.cpp and the paths that it lists.
#pragma once

#include <cmath>
#include <utility>

#include "base/prefetch.hpp"
#include "stream/interleave.hpp"
#include "stream/inverse_powers.hpp"
#include "stream/path.hpp"

namespace steinbound::stream {
namespace {

// A path marks a value that it cannot take by making a term of a sum NaN.
constexpr double kRefused = std::numeric_limits<double>::quiet_NaN();

template <Fold How>
struct Folder {
  static constexpr double kIdentity = How == Fold::sum ? 0.0 : kNoTerm;

  XSIMD_INLINE Batch operator()(Batch earlier, Batch later) const {
    if constexpr (How == Fold::sum) return earlier + later;
    if constexpr (How == Fold::maximum) return xsimd::max(earlier, later);
    return xsimd::select(later == Batch(kNoTerm), earlier, later);
  }
};

struct Point {
  Batch z;
  Batch w;
};

// For a path whose rounding varies too much within a block for one bound to serve.
struct RoundedPoint {
  Batch z;
  Batch w;
  Batch error;
};

struct Fetcher {
  std::uintptr_t address;
  std::ptrdiff_t step;

  XSIMD_INLINE void next() { prefetch(reinterpret_cast<const void*>(address += step)); }
};

template <class P>
constexpr int rounds_of = P::kSlots[std::size(P::kSlots) - 1].round + 1;

// A block of path P, a batch at a time; `i` steps through the interleaved values. It copies what
// loops need from the block, so that the compiler can keep that in registers across stores.
template <class P>
class Lanes {
 public:
  XSIMD_INLINE explicit Lanes(const PathBlock& block)
      : parameters(*block.parameters),
        b_(block),
        rows_(block.rows),
        middle_(block.first + kMiddle),
        minus_shift_(-parameters.shift * parameters.scale) {}

  const Parameters parameters;

  // In round 0, for a path with a lifted slot: the value whose deviation was read last.
  XSIMD_INLINE Batch x() const { return Batch::load_aligned(rows_[0].values + kBlock); }
  XSIMD_INLINE Batch companion(std::size_t i) const {
    return Batch::load_aligned(companion_row() + i);
  }
  XSIMD_INLINE Batch deviation(std::size_t i) const {
    return Batch::load_aligned(place_of_deviation(i));
  }

  // The index j on the path is middle() + offset(i).
  XSIMD_INLINE double middle() const { return middle_; }
  XSIMD_INLINE static Batch offset(std::size_t i) { return Batch::load_aligned(&kOffsets[i]); }
  XSIMD_INLINE Batch index(std::size_t i) const { return offset(i) + middle(); }
  // No point of the block has an index outside these.
  XSIMD_INLINE double least_index() const { return std::max(b_.first, 1.0); }
  XSIMD_INLINE double greatest_index() const { return b_.first + kBlock; }
  // The indices, with offset(i) as their offsets.
  XSIMD_INLINE Near indices() const { return {middle(), kMiddle}; }

  // A slot of an earlier round: its total before the block, and in the block alone.
  XSIMD_INLINE double before(int slot) const { return b_.before[slot]; }
  XSIMD_INLINE double own(int slot) const { return b_.own[slot]; }
  XSIMD_INLINE double largest() const { return std::max(before(kLargest), own(kLargest)); }
  // Its total before each lane's run, and up to each value.
  template <int S>
  XSIMD_INLINE Batch start() const {
    return FolderOf<S>{}(Batch(before(S)), Batch::load_aligned(scan_of(S) + kBlock));
  }
  template <int S>
  XSIMD_INLINE auto totals() const {
    return running_from<S>(start<S>());
  }
  // A sum that never falls, with its offsets from the total before the block.
  XSIMD_INLINE Near rising(int slot) const { return {before(slot), own(slot)}; }
  template <int S>
  XSIMD_INLINE auto rises(double from = 0) const {
    return running_from<S>(Batch::load_aligned(scan_of(S) + kBlock) + from);
  }

  // Scans the slots S..., whose terms are the array terms(i).
  template <int... S, class Terms>
  XSIMD_INLINE void scan(PathBlock& block, Terms terms) const {
    constexpr int kRound = std::max({0, P::kSlots[S].round...});
    Batch runs[kMostSlots];
    ((runs[S] = FolderOf<S>::kIdentity), ...);
    Fetcher fetch = fetcher(kRound);
    const auto step = [&](std::size_t i) {
      fetch.next();
      const std::array<Batch, sizeof...(S)> now = terms(i);
      [[maybe_unused]] const Batch* term = now.data();
      ((runs[S] = folded<S>(runs[S], *term++)).store_aligned(scan_of(S) + i), ...);
    };
    if constexpr (kRound == 0) {
      if constexpr (P::kHasCompanion) {
        const std::ptrdiff_t size = b_.companion.is_float ? sizeof(float) : sizeof(double);
        Fetcher later{reinterpret_cast<std::uintptr_t>(b_.companion.data) + 4 * kBlock * size,
                      static_cast<std::ptrdiff_t>(kLanes) * size};
        interleave(b_.companion, [&](std::size_t i, Batch v) {
          later.next();
          v.store_aligned(companion_row() + i);
        });
      }
      Batch size = 0.0;
      interleave(b_.x, [&](std::size_t i, Batch x) {
        const Batch d = xsimd::fma(x, Batch(parameters.scale), Batch(minus_shift_));
        if constexpr (P::kLiftedSlot > 0) x.store_aligned(rows_[0].values + kBlock);
        d.store_aligned(place_of_deviation(i));
        size = xsimd::max(size, xsimd::abs(d));
        step(i);
      });
      block.own[kLargest] = xsimd::reduce_max(size);
    } else {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < kBlock; i += kLanes) step(i);
    }
    (join_runs<S>(block, runs[S]), ...);
  }

  // For a whole block whose running totals nobody reads: the sums alone, of the products of the
  // pairs in the array factors(i).
  template <int... S, class Factors>
  XSIMD_INLINE void total(PathBlock& block, Factors factors) const {
    Batch sums[2][kMostSlots];
    ((sums[0][S] = sums[1][S] = 0.0), ...);
    Fetcher fetch = fetcher(std::max({P::kSlots[S].round...}));
    for (std::size_t i = 0; i < kBlock; i += 2 * kLanes) {
#pragma GCC unroll 2
      for (std::size_t chain = 0; chain < 2; ++chain) {
        fetch.next();
        const std::array<Batch, 2 * sizeof...(S)> now = factors(i + chain * kLanes);
        const Batch* pair = now.data();
        ((sums[chain][S] = xsimd::fma(pair[0], pair[1], sums[chain][S]), pair += 2), ...);
      }
    }
    ((block.own[S] = xsimd::reduce_add(sums[0][S] + sums[1][S])), ...);
  }

  // Writes point(i) for every place. Each z is within `error`, or within its own, of the truth.
  template <class MakePoint>
  XSIMD_INLINE void emit(Emission& out, double error, MakePoint point) const {
    double* const zs = out.points.z;
    double* const ws = out.points.w;
    Fetcher fetch = fetcher(rounds_of<P>);
    Batch lowest = -kNoTerm, highest = kNoTerm, worst = error;
#pragma GCC unroll 2
    for (std::size_t i = 0; i < kBlock; i += kLanes) {
      fetch.next();
      const auto made = point(i);
      made.z.store_aligned(zs + i);
      made.w.store_aligned(ws + i);
      lowest = xsimd::min(lowest, made.z);
      highest = xsimd::max(highest, made.z);
      if constexpr (requires { made.error; }) worst = xsimd::max(worst, made.error);
    }
    out.points.lowest = xsimd::reduce_min(lowest);
    out.points.highest = xsimd::reduce_max(highest);
    out.error = std::is_same_v<decltype(point(0)), Point> ? error : xsimd::reduce_max(worst);
  }

 private:
  template <int S>
  using FolderOf = Folder<P::kSlots[S].fold>;

  template <int S>
  XSIMD_INLINE static Batch folded(Batch total, Batch term) {
    // Not fused: each total waits for the last, and an addition alone takes half as long.
    return FolderOf<S>{}(total, P::kSlots[S].squares ? term * term : term);
  }

  // Deviations that only round 0 reads all pass through one place, which spares the cache.
  XSIMD_INLINE double* place_of_deviation(std::size_t i) const {
    return rows_[0].values + (P::kEstimatesMean || P::kRereadsValues ? i : 0);
  }
  XSIMD_INLINE double* companion_row() const { return rows_[std::size(P::kSlots)].values; }

  // Each round, and the emission after them, fetches its share of a later block. Requests in one
  // burst would have to wait for each other.
  XSIMD_INLINE Fetcher fetcher(int stage) const {
    constexpr int kStages = rounds_of<P> + (P::kIdleRound == 0);
    if (P::kIdleRound > 0 && stage > P::kIdleRound) --stage;
    const std::ptrdiff_t step = b_.stride * static_cast<int>(kLanes) / kStages;
    return {b_.ahead + stage * kRun * step, step};
  }

  // A slot's row holds each lane's running total over its own run, then the totals before the runs.
  XSIMD_INLINE double* scan_of(int slot) const { return rows_[slot].values; }

  template <int S>
  XSIMD_INLINE auto running_from(Batch first) const {
    return [first, scan = scan_of(S)](std::size_t i) {
      return FolderOf<S>{}(first, Batch::load_aligned(scan + i));
    };
  }

  template <int S>
  XSIMD_INLINE void join_runs(PathBlock& block, Batch runs) const {
    const Batch none = FolderOf<S>::kIdentity;
    const Batch ends = simd::PrefixScan<FolderOf<S>>(none)(runs);
    const Batch starts = simd::shift_in<1>(none, ends);
    starts.store_aligned(scan_of(S) + kBlock);
    if (b_.count == kBlock) [[likely]] {
      block.own[S] = simd::shift_in<1>(ends, ends).first();
      return;
    }
    const std::size_t last = b_.count - 1;
    block.own[S] = running_from<S>(starts)(last % kRun * kLanes).get(last / kRun);
  }

  const PathBlock& b_;
  Row* const rows_;
  const double middle_;
  const double minus_shift_;
};

// The traits that most paths share. A path derives from this, and hides what differs.
struct PathDefaults {
  static constexpr const LimitLaw* kLaw = &kNormal;
  static constexpr Scaling kScaling = Scaling::by_std;
  static constexpr bool kEstimatesMean = false;
  static constexpr bool kHasCompanion = false;
  // Whether the deviation is read after round 0, as it always is for an estimated mean.
  static constexpr bool kRereadsValues = false;
  // A later round that most blocks skip, and which therefore fetches nothing; or 0 for none.
  static constexpr int kIdleRound = 0;
  static constexpr int kLiftedSlot = 0;

  // Slot 1 is the sum of the deviations, unless the path says otherwise.
  static Estimates estimate(const Totals& totals, double, const Parameters&) {
    return {.partial_sum = totals[1].value()};
  }
};

template <class P, int Round>
[[gnu::flatten]] void scan_round(PathBlock& block) {
  P::template scan<Round>(Lanes<P>(block), block);
}

template <class P>
[[gnu::flatten]] void emit_block(const PathBlock& block, Emission& out) {
  out.gaps = false;
  P::emit(Lanes<P>(block), out);
}

template <class P>
constexpr Path describe() {
  static_assert(std::size(P::kSlots) <= kMostSlots);
  constexpr int kRounds = rounds_of<P>;
  Path path{P::kKind,           P::kLaw,        P::kScaling, P::kEstimatesMean,
            P::kHasCompanion,   P::kLiftedSlot, P::kSlots,   kRounds,
            {scan_round<P, 0>}, emit_block<P>,  P::estimate};
  if constexpr (kRounds > 1) path.scan[1] = scan_round<P, 1>;
  if constexpr (kRounds > 2) path.scan[2] = scan_round<P, 2>;
  if constexpr (kRounds > 3) path.scan[3] = scan_round<P, 3>;
  return path;
}

}  // namespace
}  // namespace steinbound::stream
