// The levels of a function in order, and a set of them from which either end can be taken.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

namespace steinbound {

struct Ranking {
  explicit Ranking(std::span<const double> levels);

  std::vector<double> distinct;      // the levels and 0, in increasing order
  std::vector<std::uint32_t> ranks;  // of each level in `distinct`, and last of 0
};

// A set of small integers: a tree of 64-bit words, each bit saying whether a word below has any.
class RankSet {
 public:
  explicit RankSet(std::size_t size) {
    do {
      size = (size + 63) / 64;
      tiers_.emplace_back(size);
    } while (size > 1);
  }

  void insert(std::size_t rank) {
    for (auto& words : tiers_) {
      const bool known = words[rank / 64] != 0;
      words[rank / 64] |= bit(rank);
      if (known) return;
      rank /= 64;
    }
  }

  // Removes the least member, or the greatest, and returns the next. There must be another.
  template <bool Least>
  std::uint32_t pop(std::size_t rank) {
    std::size_t tier = 0;
    for (; !(tiers_[tier][rank / 64] &= ~bit(rank)); ++tier) rank /= 64;
    for (rank /= 64;; --tier) {
      const std::uint64_t word = tiers_[tier][rank];
      rank = 64 * rank + (Least ? std::countr_zero(word) : 63 - std::countl_zero(word));
      if (tier == 0) return static_cast<std::uint32_t>(rank);
    }
  }

  void erase_last(std::size_t rank) {
    for (auto& words : tiers_) words[rank /= 64] = 0;
  }

 private:
  static std::uint64_t bit(std::size_t rank) { return std::uint64_t{1} << rank % 64; }

  std::vector<std::vector<std::uint64_t>> tiers_;
};

}  // namespace steinbound
