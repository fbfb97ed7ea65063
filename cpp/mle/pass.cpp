// The pass over a sample: parts for the threads, and blocks for the kernel.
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
  offer_blocks<kBlock>(part, omit_nan, [&](const Block& block) {
    SampleSums sums;
    if (!summarise(block.x.data(), block.size(), recipe, sums)) return false;
    all.merge(sums, recipe.extra);
    return true;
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
