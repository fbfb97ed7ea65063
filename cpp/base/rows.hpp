// Values with a companion column, and the one loop that reads them a block at a time.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>

#include "base/fork_join.hpp"
#include "base/refusal.hpp"
#include "base/values.hpp"

namespace steinbound {

struct Rows {
  Values x;
  Values companion{};  // weights or variances, one for each value; or empty

  std::size_t size() const { return x.size; }
  bool paired() const { return companion.size > 0; }
  Rows slice(std::size_t first, std::size_t count) const {
    return {x.slice(first, count), paired() ? companion.slice(first, count) : companion};
  }
};

// Rows as plain doubles, few enough to stay in the cache.
struct Block {
  std::span<const double> x, companion;

  std::size_t size() const { return x.size(); }
  Block slice(std::size_t first, std::size_t count) const {
    return {x.subspan(first, count),
            companion.empty() ? companion : companion.subspan(first, count)};
  }
};

// Room for a block of rows that do not lie in memory as doubles.
template <std::size_t Size>
struct BlockBuffer {
  alignas(64) double x[Size];
  alignas(64) double companion[Size];

  Block read(const Rows& rows) {
    return {rows.x.read(x), rows.paired() ? rows.companion.read(companion) : Block{}.companion};
  }
};

// Calls job(first, block) for each block of at most Size rows, in order.
template <std::size_t Size, class Job>
void for_each_block(const Rows& rows, Job&& job) {
  BlockBuffer<Size> buffer;
  for (std::size_t first = 0; first < rows.size(); first += Size) {
    job(first, buffer.read(rows.slice(first, std::min(Size, rows.size() - first))));
  }
}

// The same for `take(block)`, which returns false if it does not like some row. It is then offered
// the block without its points of weight 0 and, if they are to be omitted, its NaNs. If it still
// declines, this throws a Refusal.
template <std::size_t Size, class Take>
void offer_blocks(const Rows& rows, bool omit_nan, Take&& take) {
  omit_nan &= rows.x.may_be_missing();
  for_each_block<Size>(rows, [&](std::size_t, const Block& block) {
    if (take(block)) return;
    BlockBuffer<Size> kept;
    std::size_t size = 0;
    const bool paired = rows.paired();
    for (std::size_t i = 0; i < block.size(); ++i) {
      const double x = kept.x[size] = block.x[i];
      const double weight = paired ? kept.companion[size] = block.companion[i] : 1;
      const bool nan = std::isnan(x);  // No branch: missing values fall at random.
      size += (nan & !omit_nan) | (!nan & (weight != 0));
    }
    if (size > 0 && !take(Block{{kept.x, size}, {kept.companion, paired ? size : 0}})) {
      throw Refusal();
    }
  });
}

constexpr std::size_t parts_of(std::size_t size, std::size_t length) {
  return (size + length - 1) / length;
}

// Calls job(index, part) for each run of `length` rows, on threads. What a job sees does not depend
// on `workers`.
template <class Job>
void for_each_part(const Rows& rows, std::size_t length, std::size_t workers, Job&& job) {
  fork_join(workers, parts_of(rows.size(), length), [&](std::size_t, std::size_t index) {
    const std::size_t first = index * length;
    job(index, rows.slice(first, std::min(length, rows.size() - first)));
  });
}

}  // namespace steinbound
