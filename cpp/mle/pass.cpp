// The pass over a sample: parts for the threads, and blocks for the kernel.
#include <algorithm>
#include <cmath>
#include <vector>

#include "mle/block.hpp"
#include "mle/integers.hpp"
#include "mle/sums.hpp"

namespace steinbound::mle {
namespace {

// Long enough to repay the start of a thread.
constexpr std::size_t kPart = kMostIntegers;

// The values that `mask`, which may be empty, does not hide, and that are not NaN if OmitNan.
template <bool OmitNan>
std::span<const double> compacted(std::span<const double> values, const Values& mask, double* out) {
  static constexpr std::byte kShown{0};
  const std::byte* flag = mask.size ? mask.data : &kShown;
  const std::ptrdiff_t stride = mask.size ? mask.stride : 0;
  std::size_t size = 0;
#pragma GCC unroll 8
  for (const double x : values) {
    out[size] = x;
    size += (*flag == kShown) & !(OmitNan && std::isnan(x));
    flag += stride;
  }
  return {out, size};
}

SampleSums sums_of_part(const Rows& part, const Recipe& recipe, bool omit_nan) {
  SampleSums all;
  if (!part.paired() && simd::kernels<IntegerKernels>().summarise(part.x, recipe, all)) return all;
  const auto summarise = simd::kernels<BlockKernels>().summarise;
  omit_nan &= part.x.may_be_missing();
  bool gappy = part.paired();  // After a block with gaps, the next is not first tried whole.
  for_each_block<kBlock>(Rows{part.x}, [&](std::size_t first, const Block& block) {
    const Values next = part.x.slice(std::min(first + kBlock, part.size() - 1), 1);
    SampleSums sums;
    if (gappy || !summarise(block.x.data(), block.size(), next, recipe, sums)) {
      alignas(64) double room[kBlock];
      const Values mask = part.slice(first, block.size()).companion;
      const auto kept = (omit_nan ? compacted<true> : compacted<false>)(block.x, mask, room);
      gappy = part.paired() || kept.size() < block.size();
      if (kept.empty()) return;
      if (!summarise(kept.data(), kept.size(), next, recipe, sums)) throw Refusal();
    }
    all.merge(sums, recipe.extra);
  });
  return all;
}

}  // namespace

SampleSums added(SampleSums sums, const Rows& rows, const Recipe& recipe, bool omit_nan,
                 std::size_t workers) {
  std::vector<SampleSums> parts(parts_of(rows.size(), kPart));
  for_each_part(rows, kPart, workers, [&](std::size_t index, const Rows& part) {
    parts[index] = sums_of_part(part, recipe, omit_nan);
  });
  for (const SampleSums& part : parts) sums.merge(part, recipe.extra);
  return sums;
}

}  // namespace steinbound::mle
