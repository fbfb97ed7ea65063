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

// `size` points, then padding of weight 0 up to `padded`.
struct Padded {
  const double* x;
  const double* p;
  std::size_t size;
  std::size_t padded;
  Rows source;

  // Keeps memory busy, two blocks on, while this one is worked on in the cache.
  [[gnu::always_inline]] void fetch_ahead(std::size_t k) const {
    fetch(source.x, k);
    fetch(source.companion, k);
  }

  [[gnu::always_inline]] static void fetch(const Values& column, std::ptrdiff_t k) {
    k += 2 * kBlock;
    prefetch(column.data, k * column.stride);
    if (column.stride > 8) prefetch(column.data, (k + 4) * column.stride);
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
    Rows source = rows_.slice(first, size);
    if (!rows_.paired()) source.companion = source.x;
    if (size == padded) {
      const double* const p = rows_.paired() ? block.companion.data() : own_.companion;
      return {block.x.data(), p, size, size, source};
    }
    std::fill(std::ranges::copy(block.x, own_.x).out, own_.x + padded, block.x[0]);
    std::ranges::copy(block.companion, own_.companion);
    std::fill(own_.companion + size, own_.companion + padded, 0.0);
    return {own_.x, own_.companion, size, padded, source};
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
