// Blocks of weighted points, padded for kernels that take whole batches. No weights means all 1.
#pragma once

#include <algorithm>
#include <cstddef>

#include "base/prefetch.hpp"
#include "base/rows.hpp"

namespace steinbound::stein {

inline constexpr std::size_t kBlock = 512;
// Kernels take whole multiples of this many values, which is a whole number of any SIMD width.
inline constexpr std::size_t kPadding = 16;

// Where a block's values lie in the caller's memory.
struct Whereabouts {
  const std::byte* data;
  std::ptrdiff_t stride;

  [[gnu::always_inline]] void fetch_ahead(std::ptrdiff_t k) const {
    k += 2 * kBlock;
    prefetch(data, k * stride);
    if (stride > 8) prefetch(data, (k + 4) * stride);
  }
};

// `size` points, then padding of weight 0 up to `padded`. Pass it by reference: a copy is made with
// wide loads, which wait until all of the last block's output has been stored.
struct Padded {
  const double* x;
  const double* p;
  std::size_t size;
  std::size_t padded;
  Whereabouts x_place, p_place;

  // Keeps memory busy, two blocks on, while this one is worked on in the cache.
  [[gnu::always_inline]] void fetch_ahead(std::size_t k) const {
    x_place.fetch_ahead(k);
    p_place.fetch_ahead(k);
  }
};

// Pads the blocks of some rows. They come in order, since a short one spoils the weights of 1.
class Padder {
 public:
  explicit Padder(const Rows& rows) : rows_(rows) {
    if (!rows.paired()) std::fill_n(own_.companion, std::min(kBlock, rows.size()), 1.0);
  }

  Padded operator()(std::size_t first, const Block& block) {
    const std::size_t size = block.size(), padded = parts_of(size, kPadding) * kPadding;
    const auto place = [first](const Values& column) {
      return Whereabouts{column.slice(first, 0).data, column.stride};
    };
    const Whereabouts x_place = place(rows_.x);
    const Whereabouts p_place = rows_.paired() ? place(rows_.companion) : x_place;
    if (size == padded) {
      const double* const p = rows_.paired() ? block.companion.data() : own_.companion;
      return {block.x.data(), p, size, size, x_place, p_place};
    }
    std::fill(std::ranges::copy(block.x, own_.x).out, own_.x + padded, block.x[0]);
    std::ranges::copy(block.companion, own_.companion);
    std::fill(own_.companion + size, own_.companion + padded, 0.0);
    return {own_.x, own_.companion, size, padded, x_place, p_place};
  }

 private:
  Rows rows_;
  BlockBuffer<kBlock> own_;
};

// Calls job(index, block) for every block. What a job sees does not depend on `workers`.
template <class Job>
void for_each_padded(const Rows& rows, std::size_t workers, Job&& job) {
  // Two megabytes of output, so that threads seldom fault in the same huge page.
  constexpr std::size_t kBlocksAPart = 512;
  for_each_part(rows, kBlocksAPart * kBlock, workers, [&](std::size_t index, const Rows& part) {
    Padder pad(part);
    for_each_block<kBlock>(part, [&](std::size_t first, const Block& block) {
      job(index * kBlocksAPart + first / kBlock, pad(first, block));
    });
  });
}

// Lets write(to) store a padded block, of which only the real values reach `out`.
template <class Write>
void write_block(const Padded& block, double* out, Write&& write) {
  if (block.size == block.padded) return write(out);
  alignas(64) double padded[kBlock];
  write(padded);
  std::copy_n(padded, block.size, out);
}

}  // namespace steinbound::stein
