// The order that sorts a few thousand values, found many times over.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace steinbound::prior {

// Two passes of a radix sort on short keys leave only values with equal keys out of order. That
// takes a tenth of the time of std::sort, and O(n log n) at worst.
class Order {
 public:
  // x holds fewer than 2^32 values in [0, 1]. The result is valid until the next call; pass its
  // entries to `index`.
  std::span<const std::uint64_t> of(std::span<const double> x);

  static std::uint32_t index(std::uint64_t entry) { return static_cast<std::uint32_t>(entry); }

 private:
  void sort_by_keys(int digit_bits);
  void settle_equal_keys(std::span<const double> x);

  std::vector<std::uint64_t> entries_, spare_;
  std::vector<std::uint32_t> counts_;
};

}  // namespace steinbound::prior
