// The windows that a watch tests: the last 4, 6, 8, 12, 16, ... values. Level l has the two of
// 4 and 6 strides, and looks at them once a stride, which is 2^l values.
#pragma once

#include <bit>

#include "watch/bins.hpp"

namespace steinbound::watch {

constexpr Count stride_of(std::size_t window) { return Count{1} << window / 2; }
constexpr Count strides_in(std::size_t window) { return window % 2 ? 6 : 4; }
constexpr Count length_of(std::size_t window) { return strides_in(window) * stride_of(window); }

// The sums of short windows fit in 16 bits. Long ones move in whole runs.
inline constexpr std::size_t kShortLevels = 8, kShortWindows = 2 * kShortLevels;
inline constexpr Count kRun = Count{1} << kShortLevels;
static_assert(length_of(kShortWindows - 1) * kTopScore <= 0xffff);

// A level's running total at its last few strides. That at count t is in slot(t, level).
inline constexpr std::size_t kSlots = 8;
constexpr std::size_t slot(Count t, std::size_t level) { return (t >> level) % kSlots; }

// The short levels' totals. They wrap around, but the difference over a window is right.
struct Trail {
  Packed totals[kShortLevels][kSlots] = {};
};

// The least and the greatest of each of four sums.
struct Reach {
  Packed least = ~Packed{0}, most = 0;

  [[gnu::always_inline]] void include(const Reach& other) {
    const Signed a = outward(), b = other.outward();
    const Pair wider = Pair(a > b ? a : b) ^ kFlips;
    least = wider[0];
    most = wider[1];
  }

  [[gnu::always_inline]] bool covers(const Reach& other) const {
    const Pair beyond = Pair(other.outward() > outward());
    return (beyond[0] | beyond[1]) == 0;
  }

  // Both ends as signed numbers that grow outward, which even SSE2 compares in one instruction.
  using Pair = Packed __attribute__((vector_size(16)));
  using Signed = std::int16_t __attribute__((vector_size(16)));
  static constexpr Pair kFlips{0x7fff7fff7fff7fff, 0x8000800080008000};
  [[gnu::always_inline]] Signed outward() const { return Signed(Pair{least, most} ^ kFlips); }
};

}  // namespace steinbound::watch
