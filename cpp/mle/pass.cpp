// The pass over a sample: parts for the threads, and blocks for the kernel.
#include <algorithm>
#include <vector>

#include "mle/block.hpp"
#include "mle/integers.hpp"
#include "mle/sums.hpp"

namespace steinbound::mle {
namespace {

// Long enough to repay the start of a thread.
constexpr std::size_t kPart = kMostIntegers;

SampleSums sums_of_part(const Rows& part, const Recipe& recipe, bool omit_nan) {
  SampleSums all;
  if (simd::kernels<IntegerKernels>().summarise(part.x, recipe, all)) return all;
  const auto summarise = simd::kernels<BlockKernels>().summarise;
  std::size_t done = 0;
  offer_blocks<kBlock>(part, omit_nan, [&](const Block& block) {
    SampleSums sums;
    const Values next = part.x.slice(std::min(done + kBlock, part.size() - 1), 1);
    if (!summarise(block.x.data(), block.size(), next, recipe, sums)) return false;
    done += kBlock;
    all.merge(sums, recipe.extra);
    return true;
  });
  return all;
}

SampleSums sums_of_unmasked(const Rows& part, const Recipe& recipe, bool omit_nan) {
  SampleSums all;
  omit_nan &= part.x.type <= ValueType::long_double;  // as in offer_blocks
  for_each_block<kBlock>(Rows{part.x}, [&](std::size_t first, const Block& block) {
    const Values mask = part.companion.slice(first, block.size());
    alignas(64) double kept[kBlock];
    std::size_t size = 0;
    const std::byte* flag = mask.data;
#pragma GCC unroll 8
    for (const double x : block.x) {
      kept[size] = x;
      size += *flag == std::byte{0};
      flag += mask.stride;
    }
    all.merge(sums_of_part(Rows{Values::of({kept, size})}, recipe, omit_nan), recipe.extra);
  });
  return all;
}

}  // namespace

SampleSums added(SampleSums sums, const Rows& rows, const Recipe& recipe, bool omit_nan,
                 std::size_t workers) {
  std::vector<SampleSums> parts(parts_of(rows.size(), kPart));
  for_each_part(rows, kPart, workers, [&](std::size_t index, const Rows& part) {
    parts[index] = (part.paired() ? sums_of_unmasked : sums_of_part)(part, recipe, omit_nan);
  });
  for (const SampleSums& part : parts) sums.merge(part, recipe.extra);
  return sums;
}

}  // namespace steinbound::mle
