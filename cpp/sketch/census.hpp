// A quick proof that values need more cells than a sketch has.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "sketch/kernels.hpp"

namespace steinbound::sketch {

// There are only 4,094 keys at this shift, and beyond it a cell's floats are not evenly spaced.
inline constexpr unsigned kMostShift = 52;

// Each cell sets one bit of some scratch memory, whose size is a power of two up to 2^16. So there
// are at least as many cells as bits that are set.
class Census {
 public:
  Census(std::span<std::uint16_t> scratch, unsigned shift, std::size_t most)
      : words_(scratch.data()), shift_(shift), mask_(16 * scratch.size() - 1), most_(most) {
    std::ranges::fill(scratch, 0);
  }

  bool overflows() const { return distinct_ > most_; }

  // Neighbouring cells get neighbouring bits, which never collide and share lines of the cache.
  // Says whether the bit is new.
  bool add(std::uint64_t key) {
    const std::uint64_t number = key >> shift_;
    const std::uint64_t bit = (number + ((number & ~mask_) * kGolden >> 44)) & mask_;
    std::uint16_t& word = words_[bit / 16];
    const bool is_new = ~word >> bit % 16 & 1;
    distinct_ += is_new;
    word |= 1 << bit % 16;
    return is_new;
  }

  void add(const Block& block) {
    if (overflows()) return;
    for (double x : block.x) add(bits_of(x));
  }

 private:
  std::uint16_t* words_;
  std::size_t shift_, mask_, most_, distinct_ = 0;
};

// The least shift above 0 that is not too fine.
template <class IsTooFine>
unsigned least_shift(const IsTooFine& is_too_fine) {
  unsigned least = 1;
  for (unsigned step = 32; step > 0; step /= 2) {
    if (least + step <= kMostShift && is_too_fine(least + step - 1)) least += step;
  }
  return least;
}

}  // namespace steinbound::sketch
