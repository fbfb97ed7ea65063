#include "sketch/feed.hpp"

#include <algorithm>

namespace steinbound::sketch {
namespace {

constexpr std::size_t kBlock = 1024;
constexpr std::size_t kLookAhead = 4;  // in capacities
// Fewer rows seldom outgrow a guess, and beside more a proof costs little. In capacities too.
constexpr std::size_t kFewestToGuess = 8, kMostToGuess = 128;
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

// Whether a sample may come from as few values as the capacity, as counts and prices often do. By
// the birthday rule about m² / 2c of them would then recur among its m.
bool looks_rounded(const Block& sample, std::size_t capacity) {
  std::vector<std::uint16_t> large(1 << 16);
  std::uint16_t small[1024];
  Census seen(large, 0, capacity);
  Census recurring(small, 0, sample.size() * sample.size() / (6 * capacity) + 2);
  for (const double x : sample.x) {
    if (!seen.add(bits_of(x))) recurring.add(bits_of(x));
  }
  return recurring.overflows();
}

// Cells 2^k times as wide take 2^k times fewer values to fill alike, unless those are rounded. So a
// thin sample tells, to within a few percent, up to which shift the rows need too many cells.
unsigned likely_shift(const Rows& rows, std::size_t capacity) {
  const auto k = static_cast<unsigned>(std::bit_width(capacity / 512));
  Values thin = rows.x.slice(0, rows.size() >> k);
  thin.stride *= 1 << k;
  double buffer[kLookAhead * 512];
  const Block sample{thin.read(buffer), {}};
  if (looks_rounded(sample, capacity)) return 0;
  std::uint16_t scratch[1024];
  const unsigned wide = least_shift([&](unsigned shift) {
    Census census(scratch, shift, (capacity + capacity / 8) >> k);
    census.add(sample);
    return census.overflows();
  });
  return wide - std::min(wide, k);
}

Rows first_of(const Rows& rows, std::size_t capacity) {
  return rows.slice(0, std::min(rows.size(), kLookAhead * capacity));
}

void take_census(Census& census, const Rows& rows, bool omit_nan) {
  for (std::size_t done = 0; done < rows.size() && !census.overflows(); done += 8 * kBlock) {
    const Rows part = rows.slice(done, std::min(8 * kBlock, rows.size() - done));
    feed(part, omit_nan, [&](const Block& block, double) { census.add(block); }, omit_nan);
  }
}

// Starts an empty sketch at the shift that is given, or else near the one that it will need.
void look_ahead(Sketch& sketch, const Rows& rows, bool omit_nan, unsigned shift) {
  if (sketch.count() > 0 || rows.size() <= sketch.capacity()) return;
  const Rows first = first_of(rows, sketch.capacity());
  const auto expect = [&](const Block& block, double largest) { sketch.expect(block, largest); };
  feed(first, omit_nan, expect, omit_nan);
  if (shift > 0) return sketch.coarsen(shift);
  const auto upcoming = [&](Census& census) { take_census(census, first, omit_nan); };
  sketch.anticipate(upcoming, likely_shift(first, sketch.capacity()));
}

void feed_draft(Draft& draft, const Rows& rows, bool omit_nan, unsigned shift) {
  look_ahead(draft.sketch(), rows, omit_nan, shift);
  const auto add = [&](const Block& block, double largest) { draft.add(block, largest); };
  feed(rows, omit_nan, add, omit_nan);
}

// Starts an empty draft at a guessed shift, without proof that no finer one fits. Rows that go on
// to outgrow the guess are that proof. Leaves the draft empty, and says so, if there is none.
bool feed_on_a_guess(Draft& draft, const Rows& rows, bool omit_nan) {
  const std::size_t capacity = draft.sketch().capacity();
  const unsigned guess = likely_shift(first_of(rows, capacity), capacity);
  if (guess == 0) return false;
  feed_draft(draft, rows, omit_nan, guess);
  if (draft.finish().shift() > guess) return true;
  std::vector<std::uint16_t> scratch(1 << 16);
  Census census(scratch, guess - 1, capacity);
  take_census(census, rows, omit_nan);
  if (!census.overflows()) draft = Draft(0, capacity);
  return census.overflows();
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
    const std::size_t capacities = part.size() / draft.sketch().capacity();
    const bool guesses = shift == 0 && draft.sketch().count() == 0 &&
                         capacities >= kFewestToGuess && capacities < kMostToGuess;
    if (!guesses || !feed_on_a_guess(draft, part, omit_nan))
      feed_draft(draft, part, omit_nan, shift);
  });
}

}  // namespace steinbound::sketch
