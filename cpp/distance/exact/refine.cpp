#include "distance/exact/refine.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <stdexcept>

#include "base/fork_join.hpp"
#include "distance/exact/leaf.hpp"
#include "distance/exact/scales.hpp"

namespace steinbound::exact {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr LineSpan kLine{-kInfinity, kInfinity, kInfinity};
// Neighbouring open cells are sorted together, up to this many points a side.
constexpr std::size_t kGroup = 64;
// At this depth a plain sort takes over, so that no input costs more than O(n log² n).
constexpr int kDeepest = 12;

bool is_small(const Sides& sides) {
  return std::max(sides[0].size(), sides[1].size()) <= kLargestSort;
}

// How many points may be copied out at a time: a share of the input's own size in memory, small
// enough that the copies at all depths together stay below it.
std::size_t budget_of(const Sides& sides) {
  std::size_t bytes = 0;
  for (const Side& side : sides) {
    for (const Values& array : {side.x, side.companion}) {
      bytes += array.size * std::min<std::size_t>(std::abs(array.stride), sizeof(double));
    }
  }
  const std::size_t points =
      bytes * 13 / 25 / (sizeof(double) * (1 + (sides[0].paired() || sides[1].paired())));
  const std::size_t least =
      std::max<std::size_t>(1 << 15, (sides[0].size() + sides[1].size()) / 32);
  return std::min<std::size_t>(std::max(points, least), 1u << 31);
}

// One grid's worth of the work, and through its open cells all that lies below it.
template <class Scale>
class Stage {
 public:
  Stage(const Scale& scale, const Sides& sides, CellCounts& counted, int depth, std::size_t workers)
      : scale_(scale), sides_(sides), counted_(counted), depth_(depth), workers_(workers) {}

  void run(const Passage<Scale>& passage, Meter& meter) {
    const std::size_t budget = budget_of(sides_);
    const bool moments = settle(passage, meter);
    std::vector<std::uint32_t> open, crowded;
    open.reserve(counted_.cells() / 8);
    for (const Standing* at = standings_.data();; ++at) {
      at = static_cast<const Standing*>(
          std::memchr(at, kOpen, standings_.data() + standings_.size() - at));
      if (!at) break;
      const auto cell = static_cast<std::uint32_t>(at - standings_.data());
      const bool too_many = count_in(cell) > (depth_ < kDeepest ? budget * 3 / 4 : 1u << 31);
      (too_many ? crowded : open).push_back(cell);
      standings_[cell] = kDone;
    }
    if (moments || !open.empty()) extract_in_rounds(open, budget, moments, meter);
    // A cell with too many points to copy is refined where they lie, by passing over the rest.
    for (const std::uint32_t cell : crowded) {
      descend(sides_, passage_of(cell, cell + 1), count_in(cell), workers_, meter);
    }
  }

 private:
  // Neighbouring cells, and where their points lie in an extract.
  struct Group {
    std::uint32_t first, end;
    std::size_t starts[2], sizes[2];
  };

  std::size_t count_in(std::size_t cell) const {
    return counted_.counts(0)[cell] + counted_.counts(1)[cell];
  }

  Passage<Scale> passage_of(std::size_t first, std::size_t end) const {
    return {counted_.extent_of(first, end), levels_[first], levels_[end]};
  }

  // Finds the level at each edge and asks for standings. Returns whether any moments are needed.
  bool settle(const Passage<Scale>& passage, Meter& meter) {
    const std::size_t cells = counted_.cells();
    levels_ = Scratch<typename Scale::Level>(cells + 1);
    standings_ = Scratch<Standing>(cells + 1);
    const Scratch<double> heights(cells + 1), rises(cells + 1);
    const PointKernels& kernels = simd::kernels<PointKernels>();
    const auto u = counted_.counts(0).first(cells), v = counted_.counts(1).first(cells);
    levels_[0] = passage.before;
    if constexpr (Scale::kWeighted) {
      levels_[cells] = passage.after;
      scale_.fill(levels_.span(),
                  [&](std::size_t side, std::size_t cell) { return counted_.masses(side)[cell]; });
      for (std::size_t cell = 0; cell < cells; ++cell) {
        rises[cell] = counted_.masses(0)[cell].value() * scale_.jump(0);
        heights[cell + 1] = scale_.height(levels_[cell + 1]);
      }
    } else {
      kernels.climb(
          {{u, v}, {scale_.jump(0), scale_.jump(1)}, levels_.data(), heights.data(), rises.data()});
    }
    heights[0] = scale_.height(passage.before);
    Standing* standings = standings_.data();
    kernels.mark(u, v, standings);
    for (std::size_t cell = 1; counted_.pivoted() && cell < cells; cell += 3)
      standings[cell] = kDone;
    standings[cells] = kDone;
    meter.settle({counted_.edges(), heights.span(), rises.span()}, {standings, cells});
    return std::memchr(standings, kAbove, cells) || std::memchr(standings, kBelow, cells);
  }

  void extract_in_rounds(std::span<const std::uint32_t> open, std::size_t budget, bool moments,
                         Meter& meter) {
    do {
      std::size_t taken = 0;
      for (std::size_t points = 0; taken < open.size(); standings_[open[taken++]] = kOpen) {
        points += count_in(open[taken]);
        if (taken && points > budget) break;
      }
      const std::array<double, 2> jumps{static_cast<double>(scale_.jump(0)),
                                        static_cast<double>(scale_.jump(1))};
      const Extract extract =
          counted_.extract(standings_.span(), open.first(taken), moments, jumps);
      if (moments) meter.take_moment(extract.moment);
      take_groups(grouped(open.first(taken)), extract, meter);
      for (const std::uint32_t cell : open.first(taken)) standings_[cell] = kDone;
      open = open.subspan(taken);
      moments = false;
    } while (!open.empty());
  }

  std::vector<Group> grouped(std::span<const std::uint32_t> open) const {
    std::vector<Group> groups;
    groups.reserve(open.size());
    std::size_t next[2] = {};
    for (const std::uint32_t cell : open) {
      const std::size_t sizes[] = {counted_.counts(0)[cell], counted_.counts(1)[cell]};
      if (groups.empty() || groups.back().end != cell ||
          groups.back().sizes[0] + sizes[0] > kGroup ||
          groups.back().sizes[1] + sizes[1] > kGroup) {
        groups.push_back({cell, cell, {next[0], next[1]}, {}});
      }
      ++groups.back().end;
      for (std::size_t side : {0, 1}) {
        groups.back().sizes[side] += sizes[side];
        next[side] += sizes[side];
      }
    }
    return groups;
  }

  void take_groups(std::span<const Group> groups, const Extract& extract, Meter& meter) const {
    const std::size_t workers =
        workers_for(4 * (extract.values[0].size() + extract.values[1].size()), workers_);
    if (workers == 1 || !meter.has_parts() || !meter.fork()) {
      for (std::size_t i = 0; i < groups.size(); ++i) {
        if (i % 1024 == 1023) check_interrupt();
        take_group(groups[i], extract, meter);
      }
      return;
    }
    std::vector<double> parts(std::min(64 * workers, groups.size()));
    fork_join(workers, parts.size(), [&](std::size_t, std::size_t task) {
      const std::unique_ptr<Meter> fork = meter.fork();
      fork->begin(scale_.unit());
      const std::size_t end = groups.size() * (task + 1) / parts.size();
      for (std::size_t i = groups.size() * task / parts.size(); i < end; ++i) {
        take_group(groups[i], extract, *fork);
      }
      parts[task] = fork->finish()[0];
    });
    for (const double part : parts) meter.join(part);
  }

  void take_group(const Group& group, const Extract& extract, Meter& meter) const {
    const Sides sides{extract.side(0, group.starts[0], group.sizes[0]),
                      extract.side(1, group.starts[1], group.sizes[1])};
    if (is_small(sides) || depth_ >= kDeepest) {
      sort_out(sides, passage_of(group.first, group.end), meter);
    } else {
      descend(sides, passage_of(group.first, group.end), group.sizes[0] + group.sizes[1], 1, meter);
    }
  }

  // Kept out of line, so that its arrays are not on the stack at every depth.
  [[gnu::noinline]] void sort_out(const Sides& sides, const Passage<Scale>& passage,
                                  Meter& meter) const {
    LeafPoints u(sides[0], true), v(sides[1], true);
    take_leaf(scale_, passage, u, v, meter);
  }

  void descend(const Sides& sides, const Passage<Scale>& passage, std::size_t count,
               std::size_t workers, Meter& meter) const {
    if (depth_ > kDeepest + 64)
      throw std::runtime_error("the input changed while it was being read");
    CellCounts counted(sides, passage.extent, count, depth_ + 1, 1, workers);
    Stage(scale_, sides, counted, depth_ + 1, workers).run(passage, meter);
  }

  const Scale& scale_;
  const Sides& sides_;
  CellCounts& counted_;
  int depth_;
  std::size_t workers_;
  Scratch<typename Scale::Level> levels_;
  Scratch<Standing> standings_;
};

// What was found of one side, before anything is measured.
struct SideTotal {
  std::size_t count = 0;
  Sum<> mass;
};

// Begins a distance on the scale that suits the totals, and calls run(scale, whole line).
template <class Job>
bool on_scale(const Sides& sides, const std::array<SideTotal, 2>& totals,
              const RefineOptions& options, Meter& meter, Job run) {
  for (std::size_t side : {0, 1}) {
    const bool dropped = totals[side].count < sides[side].size();
    if (totals[side].count == 0 || (dropped && !options.omit_nan[side])) return false;
    const double mass = totals[side].mass.value();
    if (sides[side].paired() && !(mass > 0x1p-200 && mass < 0x1p200)) return false;
  }
  const auto start = [&]<class Scale>(const Scale& scale) {
    meter.begin(scale.unit());
    meter.reserve(totals[0].count + totals[1].count);
    run(scale, Passage<Scale>{kLine, Scale::left_end(), Scale::right_end()});
  };
  if (sides[0].paired()) {
    start(Weighing(totals[0].mass, totals[1].mass));
  } else {
    start(Counting(totals[0].count, totals[1].count));
  }
  return true;
}

bool refine_small(const Sides& sides, const RefineOptions& options, Meter& meter) {
  LeafPoints points[] = {{sides[0], false}, {sides[1], false}};
  std::array<SideTotal, 2> totals;
  for (std::size_t side : {0, 1}) {
    LeafPoints& own = points[side];
    if (!simd::kernels<PointKernels>().all_finite({own.values, own.size})) {
      own.drop_nans();
      const bool infinite =
          std::any_of(own.values, own.values + own.size, [](double x) { return std::isinf(x); });
      if (infinite && !meter.accepts_infinities()) return false;
    }
    totals[side].count = own.size;
    for (std::size_t i = 0; own.weights && i < own.size; ++i) {
      if (!(own.weights[i] >= 0)) return false;
      totals[side].mass.add(own.weights[i]);
    }
  }
  return on_scale(sides, totals, options, meter, [&](const auto& scale, const auto& passage) {
    take_leaf(scale, passage, points[0], points[1], meter);
  });
}

bool refine_large(const Sides& sides, const RefineOptions& options, Meter& meter) {
  const std::size_t count = sides[0].size() + sides[1].size();
  const std::size_t workers = workers_for(count, options.workers);
  CellCounts counted(sides, kLine, count, 0, meter.fineness(), workers);
  const Oddities met = counted.oddities();
  if (met.bad_weight || (met.infinite && !meter.accepts_infinities())) return false;
  std::array<SideTotal, 2> totals;
  for (std::size_t side : {0, 1}) {
    totals[side].count = sides[side].size() - counted.counts(side).back();
    for (std::size_t cell = 0; sides[side].paired() && cell < counted.cells(); ++cell) {
      totals[side].mass.add(counted.masses(side)[cell]);
    }
  }
  return on_scale(sides, totals, options, meter, [&](const auto& scale, const auto& passage) {
    Stage(scale, sides, counted, 0, workers).run(passage, meter);
  });
}

}  // namespace

bool refine(Sides sides, const RefineOptions& options, Meter& meter) {
  // Whole-number heights would overflow beyond about two billion points a side.
  const bool huge =
      static_cast<double>(sides[0].size()) * static_cast<double>(sides[1].size()) > 0x1p62;
  if (huge || sides[0].paired() || sides[1].paired()) {
    static constexpr double kOne = 1;
    for (Side& side : sides) {
      if (!side.paired())
        side.companion = {reinterpret_cast<const std::byte*>(&kOne), side.size(), 0};
    }
  }
  return (is_small(sides) ? refine_small : refine_large)(sides, options, meter);
}

}  // namespace steinbound::exact
