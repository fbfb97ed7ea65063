// The pass over a sample: tasks for the threads, blocks for the kernel, and what is left out.
#include <algorithm>
#include <cmath>
#include <vector>

#include "base/fork_join.hpp"
#include "mle/block.hpp"
#include "mle/integers.hpp"
#include "mle/sums.hpp"

namespace steinbound::mle {
namespace {

// Long enough to repay the start of a thread.
constexpr std::size_t kTask = kMostIntegers;

struct Part {
  Sums sums;
  std::optional<std::size_t> refused;
};

// One stretch of a sample, of at most kBlock values.
class Stretch {
 public:
  Stretch(const Sample& sample, std::size_t first, std::size_t size)
      : sample_(sample), first_(first), size_(size) {}

  // Returns false if the recipe does not allow all that is kept.
  bool summarise(const Recipe& recipe, Sums& out) {
    const auto kernel = simd::kernels<BlockKernels>().summarise;
    values_ = sample_.values.slice(first_, size_).read(converted_).data();
    if (sample_.hidden) {
      sample_.hidden->slice(first_, size_).copy_to(hidden_);
    } else if (kernel(values_, size_, recipe, out)) {
      return true;
    }
    std::size_t kept = 0;
    for (std::size_t i = 0; i < size_; ++i) {
      kept_[kept] = values_[i];
      kept += keeps(i);
    }
    out = {};
    return kept == 0 || kernel(kept_, kept, recipe, out);
  }

  std::size_t first_refused(const Recipe& recipe) const {
    const auto allowed = [&](double x) {
      return x >= recipe.least && x <= recipe.most && (!recipe.whole || x == std::floor(x));
    };
    std::size_t i = 0;
    while (i + 1 < size_ && (!keeps(i) || allowed(values_[i]))) ++i;
    return first_ + i;
  }

 private:
  bool keeps(std::size_t i) const {
    const bool hidden = sample_.hidden && hidden_[i] != 0;
    return !(hidden | (sample_.omit_nan & std::isnan(values_[i])));
  }

  const Sample& sample_;
  const std::size_t first_;
  const std::size_t size_;
  const double* values_ = nullptr;
  alignas(64) double converted_[kBlock];
  alignas(64) double hidden_[kBlock];
  alignas(64) double kept_[kBlock];
};

Part run_task(const Sample& sample, std::size_t task, const Recipe& recipe) {
  Part part;
  const std::size_t end = std::min(sample.values.size, (task + 1) * kTask);
  if (recipe.extra == Extra::none && !sample.hidden) {
    const Values values = sample.values.slice(task * kTask, end - task * kTask);
    if (simd::kernels<IntegerKernels>().total(values, recipe, part.sums)) return part;
  }
  for (std::size_t first = task * kTask; first < end; first += kBlock) {
    Stretch stretch(sample, first, std::min(kBlock, end - first));
    Sums sums;
    if (!stretch.summarise(recipe, sums)) return {{}, stretch.first_refused(recipe)};
    part.sums.merge(sums, recipe.extra);
  }
  return part;
}

}  // namespace

std::optional<std::size_t> add(Sums& sums, const Sample& sample, const Recipe& recipe,
                               std::size_t workers) {
  std::vector<Part> parts((sample.values.size + kTask - 1) / kTask);
  fork_join(workers, parts.size(),
            [&](std::size_t, std::size_t task) { parts[task] = run_task(sample, task, recipe); });
  Sums all = sums;
  for (const Part& part : parts) {
    if (part.refused) return part.refused;
    all.merge(part.sums, recipe.extra);
  }
  sums = all;
  return std::nullopt;
}

}  // namespace steinbound::mle
