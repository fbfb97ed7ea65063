// Weighted points, read a block at a time and shared among threads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/fork_join.hpp"
#include "base/values.hpp"

namespace steinbound::stein {

inline constexpr std::size_t kBlock = 512;
// Kernels take whole multiples of this many values, which is a whole number of any SIMD width.
inline constexpr std::size_t kPadding = 16;

// Where the values of a later block lie, which may be past the end.
struct Upcoming {
  std::uintptr_t start = 0;
  std::uintptr_t stride = 0;

  Upcoming() = default;
  explicit Upcoming(const Values& now)
      : start(reinterpret_cast<std::uintptr_t>(now.data) + 2 * kBlock * now.stride),
        stride(now.stride) {}

  [[gnu::always_inline]] void fetch(std::size_t k) const {
    __builtin_prefetch(reinterpret_cast<const void*>(start + k * stride), 0, 2);
    if (stride > sizeof(double)) {
      __builtin_prefetch(reinterpret_cast<const void*>(start + (k + 4) * stride), 0, 2);
    }
  }
};

// `size` points, then padding of weight 0 up to `padded`.
struct Block {
  const double* x;
  const double* p;
  std::size_t size;
  std::size_t padded;
  Upcoming next_x{}, next_p{};

  // Keeps memory busy while this block is worked on in cache.
  [[gnu::always_inline]] void fetch_ahead(std::size_t k) const {
    next_x.fetch(k);
    next_p.fetch(k);
  }
};

// Values with weights that need not sum to 1. With no weights, each is 1.
struct Points {
  Values x;
  std::optional<Values> p;

  std::size_t blocks() const { return (x.size + kBlock - 1) / kBlock; }

  Points slice(std::size_t first, std::size_t count) const {
    return {x.slice(first, count), p ? std::optional(p->slice(first, count)) : std::nullopt};
  }
};

// Room for one block of points that must be converted or padded.
class BlockReader {
 public:
  explicit BlockReader(const Points& points) : points_(points) {
    if (!points.p) std::fill_n(p_, std::min(kBlock, points.x.size), 1.0);
  }

  // Blocks are read in increasing order, since the last one overwrites the weights of 1.
  Block read(std::size_t index) {
    const std::size_t first = index * kBlock;
    const std::size_t size = std::min(kBlock, points_.x.size - first);
    const Values x = points_.x.slice(first, size);
    if (size == kBlock) {
      if (!points_.p) return {x.read(x_).data(), p_, size, size, Upcoming(x), Upcoming(x)};
      const Values p = points_.p->slice(first, size);
      return {x.read(x_).data(), p.read(p_).data(), size, size, Upcoming(x), Upcoming(p)};
    }
    const std::size_t padded = (size + kPadding - 1) / kPadding * kPadding;
    x.copy_to(x_);
    if (points_.p) points_.p->slice(first, size).copy_to(p_);
    std::fill(x_ + size, x_ + padded, x_[0]);
    std::fill(p_ + size, p_ + padded, 0.0);
    return {x_, p_, size, padded};
  }

 private:
  const Points& points_;
  alignas(64) double x_[kBlock];
  alignas(64) double p_[kBlock];
};

// Calls job(index, block) for every block. What a job sees does not depend on `workers`.
template <class Job>
void for_each_block(const Points& points, std::size_t workers, Job&& job) {
  // Two megabytes of output, so that threads seldom fault in the same huge page.
  constexpr std::size_t kBlocksATask = 512;
  const std::size_t blocks = points.blocks();
  const std::size_t tasks = (blocks + kBlocksATask - 1) / kBlocksATask;
  fork_join(workers, tasks, [&](std::size_t, std::size_t task) {
    BlockReader reader(points);
    const std::size_t end = std::min(blocks, (task + 1) * kBlocksATask);
    for (std::size_t index = task * kBlocksATask; index < end; ++index) {
      job(index, reader.read(index));
    }
  });
}

// Lets write(to) store a padded block, of which only the real values reach `out`.
template <class Write>
void write_block(const Block& block, double* out, Write&& write) {
  if (block.size == block.padded) return write(out);
  alignas(64) double padded[kBlock];
  write(padded);
  std::copy_n(padded, block.size, out);
}

}  // namespace steinbound::stein
