#include "stream/replay.hpp"

#include <cmath>
#include <memory>

#include "stream/chain.hpp"
#include "stream/collector.hpp"

namespace steinbound::stream {
namespace {

// A tile is the blocks that a worker scans before joining them to the rest. Alone, it is few enough
// to stay in the first-level cache. Shared, it fills part of the second, so that threads meet
// seldom.
constexpr std::size_t kLoneTile = 1;
constexpr std::size_t kSharedTile = 16;
// Fewer values than this do not repay starting a thread.
constexpr std::size_t kLeastForWorker = std::size_t{1} << 18;
// After this many values it is decided anew whether helpers would help.
constexpr std::size_t kLongestLeg = std::size_t{1} << 23;
// Values are fetched into the first-level cache at least this many blocks before their turn.
constexpr std::size_t kBlocksAhead = 2;

// One worker's blocks and the memory behind them.
class alignas(64) Tile {
 public:
  Tile(const Segment& segment, std::size_t blocks)
      : rows_a_block_(segment.path.slots.size() + segment.path.has_companion),
        rows_(new Row[blocks * rows_a_block_]),
        blocks_(blocks) {}

  // Makes blocks of the values from `first` on, and scans their round 0. The segment's first value
  // follows n others.
  std::span<PathBlock> load(const Segment& segment, std::size_t first, std::uint64_t n,
                            std::size_t ahead, const Pieces* pieces) {
    const Rows& columns = segment.columns;
    Row converted[2];
    std::size_t used = 0;
    for (; used < blocks_.size() && first < columns.size(); ++used, first += kBlock) {
      PathBlock& block = blocks_[used];
      block.parameters = &segment.parameters;
      block.first = static_cast<double>(n + first + !segment.path.estimates_mean);
      block.count = std::min(kBlock, columns.size() - first);
      block.rows = &rows_[used * rows_a_block_];
      block.x = packed(columns.x.slice(first, block.count), segment.parameters.shift, converted[0]);
      if (segment.path.has_companion) {
        block.companion = packed(columns.companion.slice(first, block.count), 0, converted[1]);
      }
      block.stride = columns.x.stride;
      block.ahead =
          reinterpret_cast<std::uintptr_t>(columns.x.data) + (first + ahead) * block.stride;
      // The profile goes first: it reads in order, so the values reach the nearest cache faster.
      if (pieces) pieces->spacing.add(stretches, n + first, block.x, block.companion, block.count);
      segment.path.scan[0](block);
    }
    return {blocks_.data(), used};
  }

  std::vector<Stretch> stretches;  // of the blocks that this worker has loaded

 private:
  // Whole blocks of float64 or float32 are read in place. The rest are converted, and padded.
  static Packed packed(const Values& values, double padding, Row& converted) {
    const bool is_float =
        values.type == ValueType::f32 && values.stride == sizeof(float) && !values.swapped;
    if (values.size == kBlock && (is_float || values.is_plain())) return {values.data, is_float};
    values.copy_to(converted.values);
    std::fill(converted.values + values.size, converted.values + kBlock, padding);
    return Packed::of(converted.values);
  }

  std::size_t rows_a_block_;
  std::unique_ptr<Row[]> rows_;
  std::vector<PathBlock> blocks_;
};

std::size_t workers_for(const Segment& segment, std::size_t workers) {
  return std::clamp<std::size_t>(segment.columns.size() / kLeastForWorker, 1, workers);
}

template <class Take>
void run_leg(const Segment& segment, Position& position, int rounds, std::size_t workers, Take take,
             Pieces* pieces) {
  const Path& path = segment.path;
  const std::size_t size = segment.columns.size();
  const std::size_t blocks = workers == 1 ? kLoneTile : kSharedTile;
  const std::size_t span = blocks * kBlock;
  const std::size_t ahead = std::max(workers * span, kBlocksAhead * kBlock);
  const std::uint64_t n = position.n;

  std::vector<Tile> tiles;
  tiles.reserve(workers);
  for (std::size_t worker = 0; worker < workers; ++worker) tiles.emplace_back(segment, blocks);
  if (pieces) tiles[0].stretches.swap(pieces->stretches);
  Chain chain(path, position.totals);
  share_tiles(workers, parts_of(size, span), [&](std::size_t worker, std::size_t tile) {
    const std::span<PathBlock> loaded = tiles[worker].load(segment, tile * span, n, ahead, pieces);
    for (int round = 0; round < rounds; ++round) {
      if (round > 0) {
        for (PathBlock& block : loaded) path.scan[round](block);
      }
      chain.carry(tile, round, loaded);
    }
    for (std::size_t b = 0; b < loaded.size(); ++b)
      take(worker, loaded[b], n + tile * span + b * kBlock);
  });
  position = {n + size, chain.finished()};
  if (!pieces) return;
  std::vector<Stretch>& all = pieces->stretches;
  all.swap(tiles[0].stretches);
  for (const Tile& tile : tiles) {
    const auto middle = all.insert(all.end(), tile.stretches.begin(), tile.stretches.end());
    std::ranges::inplace_merge(all.begin(), middle, all.end(), {}, &Stretch::start);
  }
}

// Scans the first `rounds` rounds, and hands each block to take(worker, block, n), where n counts
// the values before the block.
template <class Take>
void run(const Segment& segment, Position& position, int rounds, std::size_t workers, Take take,
         Pieces* pieces = nullptr) {
  for_each_part(segment.columns, kLongestLeg, 1, [&](std::size_t, const Rows& rows) {
    const Segment leg{segment.path, segment.parameters, rows};
    const std::size_t wanted = workers_for(leg, workers);
    run_leg(leg, position, rounds, wanted > 1 && Crowding::allows_helpers() ? wanted : 1, take,
            pieces);
  });
}

}  // namespace

Tally Segment::replay(Position& position, std::size_t workers, Pieces* pieces) const {
  workers = workers_for(*this, workers);
  const auto collectors = std::unique_ptr<Collector[]>(new Collector[workers]);
  run(
      *this, position, path.rounds, workers,
      [&](std::size_t worker, const PathBlock& block, std::uint64_t n) {
        collectors[worker].take(path, block, n);
      },
      pieces);
  Tally tally = collectors[0].finish();
  for (std::size_t worker = 1; worker < workers; ++worker) tally.merge(collectors[worker].finish());
  return tally;
}

Tally Segment::replay(Position& position, std::vector<Cell>& atoms) const {
  const auto collector = std::unique_ptr<Collector>(new Collector);
  run(*this, position, path.rounds, 1, [&](std::size_t, const PathBlock& block, std::uint64_t n) {
    collector->take(path, block, n, &atoms);
  });
  return collector->finish();
}

void Segment::trace(Position& position, double* z, std::size_t workers) const {
  const std::uint64_t start = position.n;
  const auto deinterleave = simd::kernels<PathKernels>().deinterleave;
  const auto write = [&](std::size_t, const PathBlock& block, std::uint64_t n) {
    Row row, spare;
    Emission out{{row.values, spare.values, 0, 0}, 0, false};
    path.emit(block, out);
    if (std::isinf(out.points.lowest) || std::isinf(out.points.highest)) throw Refusal();
    double* const into = z + (n - start);
    deinterleave(row.values, block.count == kBlock ? into : spare.values);
    if (block.count < kBlock) std::copy_n(spare.values, block.count, into);
  };
  run(*this, position, path.rounds, workers, write);
}

Position Segment::summarise(const Position& start, int round, std::size_t workers) const {
  Position position = start;
  for (std::size_t slot = 0; slot < path.slots.size(); ++slot) {
    if (path.slots[slot].round < round) continue;
    position.totals[slot] = {path.slots[slot].fold == Fold::sum ? 0 : kNoTerm};
  }
  run(*this, position, round + 1, workers, [](auto&&...) {});
  return {columns.size(), position.totals};
}

void join(const Path& path, int round, const Position& summary, Position& position) {
  position.n += summary.n;
  for (std::size_t slot = 0; slot < path.slots.size(); ++slot) {
    if (path.slots[slot].round < round) position.totals[slot] = summary.totals[slot];
    if (path.slots[slot].round != round) continue;
    fold_into(position.totals[slot], path.slots[slot].fold, summary.totals[slot].high);
    position.totals[slot].low += summary.totals[slot].low;
  }
}

}  // namespace steinbound::stream
