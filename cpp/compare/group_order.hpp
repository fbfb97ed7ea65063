// Sorting a table's rows by the number of their group.
#pragma once

#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "base/interrupt.hpp"

namespace steinbound::compare {

// Writes the rows into `order`, with each group's together and in their own order, and gives where
// each group ends. Throws std::out_of_range for a number that is not below `groups`.
inline std::vector<std::size_t> group_order(std::span<const std::int32_t> numbers,
                                            std::size_t groups, std::span<std::int64_t> order) {
  std::vector<std::size_t> next(groups);
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    check_interrupt_at(row);
    ++next.at(numbers[row]);
  }
  std::exclusive_scan(next.begin(), next.end(), next.begin(), std::size_t{0});
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    // Each of many groups may touch a new page, which is slow.
    if (row % 64 == 63 && row < 65536) check_interrupt();
    check_interrupt_at(row);
    order[next[numbers[row]]++] = static_cast<std::int64_t>(row);
  }
  return next;
}

}  // namespace steinbound::compare
