#include "sketch/feed.hpp"

#include <algorithm>

namespace steinbound::sketch {
namespace {

constexpr std::size_t kBlock = 1024;
constexpr std::size_t kLookAhead = 4;  // in capacities
constexpr std::size_t kWorthAThread = 1 << 16;

// Checks the rows, and calls take(block, its largest weight) on those that count. Unless
// `check_values`, it checks only the weights.
template <class Take>
void feed(const Rows& rows, bool omit_nan, const Take& take, bool check_values = true) {
  const auto survey = simd::kernels<SketchKernels>().survey;
  offer_blocks<kBlock>(rows, omit_nan, [&](const Block& block) {
    const Block checked = check_values ? block : Block{{}, block.companion};
    const double largest = check_values || rows.paired() ? survey(checked) : 1;
    if (largest > 0) take(block, largest);
    return largest > 0;
  });
}

// Cells 2^k times as wide take 2^k times fewer values to fill alike. So a thin sample tells, to
// within a few percent, up to which shift the rows need too many cells.
unsigned likely_shift(const Rows& rows, std::size_t capacity) {
  const auto k = static_cast<unsigned>(std::bit_width(capacity / 512));
  Values thin = rows.x.slice(0, rows.size() >> k);
  thin.stride *= 1 << k;
  double buffer[kLookAhead * 512];
  const Block sample{thin.read(buffer), {}};
  std::uint16_t scratch[1024];
  const unsigned wide = least_shift([&](unsigned shift) {
    Census census(scratch, shift, (capacity + capacity / 8) >> k);
    census.add(sample);
    return census.overflows();
  });
  return wide - std::min(wide, k);
}

// Starts an empty sketch near the shift that it will need, or at one that is known to be needed.
void look_ahead(Sketch& sketch, const Rows& rows, bool omit_nan, unsigned known) {
  if (sketch.count() > 0 || rows.size() <= sketch.capacity()) return;
  const Rows first = rows.slice(0, std::min(rows.size(), kLookAhead * sketch.capacity()));
  const auto expect = [&](const Block& block, double largest) { sketch.expect(block, largest); };
  feed(first, omit_nan, expect, omit_nan);
  if (known > 0) return sketch.coarsen(known);
  const auto upcoming = [&](Census& census) {
    feed(first, omit_nan, [&](const Block& block, double) { census.add(block); }, omit_nan);
  };
  sketch.anticipate(0, upcoming, likely_shift(first, sketch.capacity()));
}

}  // namespace

void feed_whole(Sketch& sketch, const Rows& rows, bool omit_nan) {
  sketch.require_room(rows.size());
  feed(rows, omit_nan, [](const Block&, double) {});
  feed(rows, omit_nan, [&](const Block& block, double largest) { sketch.add(block, largest); });
}

void feed_drafts(std::span<Draft> drafts, const Rows& rows, bool omit_nan, unsigned shift) {
  const std::size_t length = std::max(parts_of(rows.size(), drafts.size()), kWorthAThread / 2);
  for_each_part(rows, length, drafts.size(), [&](std::size_t index, const Rows& part) {
    Draft& draft = drafts[index];
    look_ahead(draft.sketch(), part, omit_nan, shift);
    const auto add = [&](const Block& block, double largest) { draft.add(block, largest); };
    feed(part, omit_nan, add, omit_nan);
  });
}

}  // namespace steinbound::sketch
