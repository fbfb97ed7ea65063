// A quick proof that values need more cells than a sketch has.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "sketch/kernels.hpp"

namespace steinbound::sketch {

inline constexpr std::uint64_t kGolden = 0x9e3779b97f4a7c15;

// Each cell sets one of 2^20 bits, so there are at least as many cells as bits that are set.
class Census {
 public:
  Census(std::span<std::uint16_t, 1 << 16> scratch, unsigned shift, std::size_t most)
      : words_(scratch.data()), shift_(shift), most_(most) {
    std::ranges::fill(scratch, 0);
  }

  bool overflows() const { return distinct_ > most_; }

  void add(std::uint64_t key) {
    const std::uint64_t bit = (key >> shift_) * kGolden >> 44;
    std::uint16_t& word = words_[bit / 16];
    distinct_ += ~word >> bit % 16 & 1;
    word |= 1 << bit % 16;
  }

  void add(const Block& block, double /*largest_weight*/ = 0) {
    if (overflows()) return;
    for (double x : block.x) add(bits_of(x));
  }

 private:
  std::uint16_t* words_;
  unsigned shift_;
  std::size_t most_, distinct_ = 0;
};

}  // namespace steinbound::sketch
