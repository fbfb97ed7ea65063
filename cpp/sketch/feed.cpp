#include "sketch/feed.hpp"

#include <algorithm>

namespace steinbound::sketch {
namespace {

constexpr std::size_t kBlock = 2048;
constexpr std::size_t kLookAhead = 1 << 17;
constexpr std::size_t kWorthAThread = 1 << 16;

// Checks the rows, and adds them to the target unless that is null.
template <class Target>
void feed(Target* target, const Rows& rows, bool omit_nan) {
  const auto survey = simd::kernels<Kernels>().survey;
  offer_blocks<kBlock>(rows, omit_nan, [&](const Block& block) {
    const double largest = survey(block);
    if (target && largest > 0) target->add(block, largest);
    return largest > 0;
  });
}

// Starts an empty sketch near the shift that it will need.
void look_ahead(Sketch& sketch, const Rows& rows, bool omit_nan) {
  if (sketch.count() > 0 || rows.size() <= Sketch::kCapacity) return;
  const Rows first = rows.slice(0, std::min(rows.size(), kLookAhead));
  sketch.anticipate(0, [&](Census& census) { feed(&census, first, omit_nan); });
}

}  // namespace

void feed_whole(Sketch& sketch, const Rows& rows, bool omit_nan) {
  sketch.require_room(rows.size());
  feed<Sketch>(nullptr, rows, omit_nan);
  look_ahead(sketch, rows, omit_nan);
  feed(&sketch, rows, omit_nan);
}

void feed_drafts(std::span<Draft> drafts, const Rows& rows, bool omit_nan) {
  const std::size_t length = std::max(parts_of(rows.size(), drafts.size()), kWorthAThread / 2);
  for_each_part(rows, length, drafts.size(), [&](std::size_t index, const Rows& part) {
    look_ahead(drafts[index].sketch(), part, omit_nan);
    feed(&drafts[index], part, omit_nan);
  });
}

}  // namespace steinbound::sketch
