#include "sketch/feed.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/fork_join.hpp"

namespace steinbound::sketch {
namespace {

constexpr std::size_t kBlock = 2048;
constexpr std::size_t kLookAhead = 1 << 17;
constexpr std::size_t kWorthAThread = 1 << 16;

// Checks the positions from `first` to `stop`, and adds them to the target unless that is null.
template <class Target>
Fault feed(Target* target, const Chunk& chunk, std::size_t first, std::size_t stop) {
  const auto survey = simd::kernels<Kernels>().survey;
  double values[kBlock], weights[kBlock];
  for (; first < stop; first += kBlock) {
    const std::size_t size = std::min(kBlock, stop - first);
    Block block{chunk.values.slice(first, size).read(values), {}};
    if (chunk.weights) block.weights = chunk.weights->slice(first, size).read(weights);
    double largest = survey(block);
    if (largest == 0) {
      std::size_t kept = 0;
      for (std::size_t i = 0; i < size; ++i) {
        const double x = block.values[i], weight = chunk.weights ? block.weights[i] : 1;
        if (std::isnan(x) && chunk.omit_nan) continue;
        if (std::isnan(x) || !std::isfinite(weight) || weight < 0) return first + i;
        if (weight == 0) continue;
        if (std::isinf(x)) return first + i;
        values[kept] = x;
        weights[kept++] = weight;
        largest = std::max(largest, weight);
      }
      block = {{values, kept}, {weights, chunk.weights ? kept : 0}};
    }
    if (target && largest > 0) target->add(block, largest);
  }
  return std::nullopt;
}

// Starts an empty sketch near the shift that it will need.
void look_ahead(Sketch& sketch, const Chunk& chunk, std::size_t first, std::size_t stop) {
  if (sketch.count() > 0 || stop - first <= Sketch::kCapacity) return;
  stop = std::min(stop, first + kLookAhead);
  sketch.anticipate(0, [&](Census& census) { feed(&census, chunk, first, stop); });
}

}  // namespace

Fault feed_whole(Sketch& sketch, const Chunk& chunk) {
  sketch.require_room(chunk.values.size);
  if (const Fault fault = feed<Sketch>(nullptr, chunk, 0, chunk.values.size)) return fault;
  look_ahead(sketch, chunk, 0, chunk.values.size);
  return feed(&sketch, chunk, 0, chunk.values.size);
}

Fault feed_drafts(std::span<Draft> drafts, const Chunk& chunk) {
  const std::size_t size = chunk.values.size;
  const std::size_t parts = std::min(1 + size / kWorthAThread, drafts.size());
  std::vector<Fault> faults(parts);
  fork_join(parts, parts, [&](std::size_t, std::size_t part) {
    const std::size_t first = size * part / parts, stop = size * (part + 1) / parts;
    look_ahead(drafts[part].sketch(), chunk, first, stop);
    faults[part] = feed(&drafts[part], chunk, first, stop);
  });
  const auto first = std::ranges::find_if(faults, [](const Fault& f) { return f.has_value(); });
  return first == faults.end() ? std::nullopt : *first;
}

}  // namespace steinbound::sketch
