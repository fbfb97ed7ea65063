// What a path is written with. Include only from paths.simd.cpp and the paths that it lists.
#pragma once

#include <cmath>
#include <tuple>
#include <utility>

#include "simd/batch.hpp"
#include "stream/path.hpp"

namespace steinbound::stream {
namespace {

using simd::Batch;
using simd::kLanes;

// A path marks a value that it cannot take by making a term of a sum NaN.
constexpr double kRefused = std::numeric_limits<double>::quiet_NaN();

// 1 / √(base + offset), for offsets of at most `spread`. Where that is small beside the base, a
// Taylor polynomial is as accurate as a root and a division, and several times as fast.
class InverseRoot {
 public:
  XSIMD_INLINE InverseRoot(double base, double spread)
      : base_(base), inverse_(1 / base), root_(std::sqrt(inverse_)) {
    const double reach = spread * inverse_;
    degree_ = reach < 0x1p-17 ? 2 : reach < 0x1p-10 ? 4 : 0;
  }

  XSIMD_INLINE Batch operator()(Batch offset) const {
    if (degree_ == 0) [[unlikely]] {
      return 1.0 / xsimd::sqrt(offset + base_);
    }
    const Batch t = offset * inverse_;
    Batch sum = root_ * (3.0 / 8);
    if (degree_ == 4) {
      sum = xsimd::fma(xsimd::fma(t, Batch(root_ * (35.0 / 128)), Batch(root_ * (-5.0 / 16))), t,
                       sum);
    }
    return xsimd::fma(xsimd::fma(sum, t, Batch(root_ * -0.5)), t, Batch(root_));
  }

 private:
  double base_, inverse_, root_;
  int degree_;
};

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

// Each place in a block, counted from the block's middle.
constexpr double kMiddle = kBlock / 2;
alignas(64) constexpr auto kOffsets = [] {
  std::array<double, kBlock> offsets{};
  for (std::size_t i = 0; i < kBlock; ++i) offsets[i] = static_cast<double>(i) - kMiddle;
  return offsets;
}();

// A block of path P, a batch at a time; `i` is the place of a batch's first lane. It works on a
// copy of the block's fields, which the compiler can keep in registers across stores.
template <class P>
class Lanes {
 public:
  XSIMD_INLINE explicit Lanes(const Block& block)
      : parameters(*block.parameters),
        b_(block),
        minus_shift_(-parameters.shift * parameters.scale) {}

  const Parameters parameters;

  XSIMD_INLINE Batch x(std::size_t i) const { return Batch::load_unaligned(b_.x + i); }
  XSIMD_INLINE Batch companion(std::size_t i) const {
    return Batch::load_unaligned(b_.companion + i);
  }
  XSIMD_INLINE Batch deviation(std::size_t i) const {
    return xsimd::fma(x(i), Batch(parameters.scale), Batch(minus_shift_));
  }

  // The index j on the path is middle() + offset(i).
  XSIMD_INLINE double middle() const { return b_.first + kMiddle; }
  XSIMD_INLINE static Batch offset(std::size_t i) { return Batch::load_aligned(&kOffsets[i]); }
  XSIMD_INLINE Batch index(std::size_t i) const { return offset(i) + middle(); }
  // No point of the block has an index outside these.
  XSIMD_INLINE double least_index() const { return std::max(b_.first, 1.0); }
  XSIMD_INLINE double greatest_index() const { return b_.first + kBlock; }
  // Gives 1 / √j from offset(i).
  XSIMD_INLINE InverseRoot index_root() const { return {middle(), kMiddle}; }

  // A slot of an earlier round: its total before the block, in the block alone, and up to place i.
  XSIMD_INLINE double before(int slot) const { return b_.before[slot]; }
  XSIMD_INLINE double own(int slot) const { return b_.own[slot]; }
  XSIMD_INLINE Batch within(int slot, std::size_t i) const {
    return Batch::load_aligned(scan_of(slot) + i);
  }
  template <int S>
  XSIMD_INLINE Batch total(std::size_t i) const {
    return Folder<P::kSlots[S].fold>{}(Batch(before(S)), within(S, i));
  }
  XSIMD_INLINE double largest() const { return std::max(before(kLargest), own(kLargest)); }

  // Scans the slots S..., whose terms at place i are the array terms(i).
  template <int... S, class Terms>
  XSIMD_INLINE void scan(Block& block, Terms terms) const {
    std::tuple scans{
        simd::PrefixScan<Folder<P::kSlots[S].fold>>(Folder<P::kSlots[S].fold>::kIdentity)...};
    constexpr bool kFirstRound = ((P::kSlots[S].round == 0) && ...);
    Batch size = 0.0;
#pragma GCC unroll 2
    for (std::size_t i = 0; i < kBlock; i += kLanes) {
      if constexpr (kFirstRound) size = xsimd::max(size, xsimd::abs(deviation(i)));
      const std::array<Batch, sizeof...(S)> now = terms(i);
      [&]<std::size_t... K>(std::index_sequence<K...>) __attribute__((always_inline)) {
        const Batch prefixes[] = {std::get<K>(scans)(now[K])...};
        (prefixes[K].store_aligned(scan_of(S) + i), ...);
      }(std::make_index_sequence<sizeof...(S)>());
    }
    if constexpr (kFirstRound) block.own[kLargest] = xsimd::reduce_max(size);
    ((block.own[S] = scan_of(S)[b_.count - 1]), ...);
  }

  // Writes point(i) for every place. Each z is within `error`, or within its own, of the truth.
  template <class MakePoint>
  XSIMD_INLINE void emit(Emission& out, double error, MakePoint point) const {
    double* const zs = out.points.z;
    double* const ws = out.points.w;
    Batch lowest = -kNoTerm, highest = kNoTerm, worst = error;
#pragma GCC unroll 2
    for (std::size_t i = 0; i < kBlock; i += kLanes) {
      __builtin_prefetch(reinterpret_cast<const void*>(b_.ahead + i * b_.stride), 0, 2);
      const auto made = point(i);
      made.z.store_unaligned(zs + i);
      made.w.store_unaligned(ws + i);
      lowest = xsimd::min(lowest, made.z);
      highest = xsimd::max(highest, made.z);
      if constexpr (requires { made.error; }) worst = xsimd::max(worst, made.error);
    }
    out.points.lowest = xsimd::reduce_min(lowest);
    out.points.highest = xsimd::reduce_max(highest);
    out.error = std::is_same_v<decltype(point(0)), Point> ? error : xsimd::reduce_max(worst);
  }

 private:
  XSIMD_INLINE double* scan_of(int slot) const { return b_.scans + (slot - 1) * kBlock; }

  const Block b_;
  const double minus_shift_;
};

// The traits that most paths share. A path derives from this, and hides what differs.
struct PathDefaults {
  static constexpr const LimitLaw* kLaw = &kNormal;
  static constexpr Scaling kScaling = Scaling::by_std;
  static constexpr bool kEstimatesMean = false;
  static constexpr bool kHasCompanion = false;

  // Slot 1 is the sum of the deviations, unless the path says otherwise.
  static Estimates estimate(const Totals& totals, double, const Parameters&) {
    return {.partial_sum = totals[1].value()};
  }
};

template <class P, int Round>
[[gnu::flatten]] void scan_round(Block& block) {
  P::template scan<Round>(Lanes<P>(block), block);
}

template <class P>
[[gnu::flatten]] void emit_block(const Block& block, Emission& out) {
  out.gaps = false;
  P::emit(Lanes<P>(block), out);
}

template <class P>
constexpr Path describe() {
  static_assert(std::size(P::kSlots) <= kMostSlots);
  constexpr int kRounds = P::kSlots[std::size(P::kSlots) - 1].round + 1;
  Path path{P::kKind,  P::kLaw, P::kScaling,        P::kEstimatesMean, P::kHasCompanion,
            P::kSlots, kRounds, {scan_round<P, 0>}, emit_block<P>,     P::estimate};
  if constexpr (kRounds > 1) path.scan[1] = scan_round<P, 1>;
  if constexpr (kRounds > 2) path.scan[2] = scan_round<P, 2>;
  if constexpr (kRounds > 3) path.scan[3] = scan_round<P, 3>;
  return path;
}

}  // namespace
}  // namespace steinbound::stream
