#include "distance/exact/columns.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "base/fork_join.hpp"
#include "base/prefetch.hpp"
#include "distance/exact/short_columns.hpp"

namespace steinbound::exact {
namespace {

constexpr std::size_t kWidestTile = 8;
constexpr std::size_t kRowsACopy = 64;
// Only the calling thread sees an interrupt, and it then waits for the tasks that have started.
constexpr std::size_t kPointsATask = 1 << 20;

// Reads the columns of one array. Where they are interleaved, as in a table stored by rows, each
// cache line serves several, so a tile of neighbouring columns is copied out together.
class TileReader {
 public:
  TileReader(const Values& first, std::ptrdiff_t spacing, std::size_t width)
      : first_(first),
        spacing_(spacing),
        pitch_(parts_of(first.size, 8) * 8),
        tile_(width > 1 && spacing != 0 && std::abs(spacing) < std::abs(first.stride)
                  ? width * pitch_
                  : 0) {}

  void load(std::size_t start, std::size_t count) {
    start_ = start;
    if (!tile_.size()) return;
    std::size_t row = 0;
    if (count == 8 && spacing_ == 8 && first_.type == ValueType::f64 && !first_.swapped) {
      row = first_.size / 8 * 8;
      simd::kernels<ShortColumnKernels>().split(in_place(start).slice(0, row), tile_.data(),
                                                pitch_);
    }
    for (; row < first_.size; row += kRowsACopy) {
      const std::size_t rows = std::min(kRowsACopy, first_.size - row);
      const std::size_t next_end = std::min(row + 2 * kRowsACopy, first_.size);
      for (std::size_t i = 0; i < count; ++i) {
        double* to = &tile_[i * pitch_];
        // Each column's turn also fetches its share of what the next rows will read and write.
        for (std::size_t next = row + rows + i; next < next_end; next += count) {
          for (const std::size_t column : {start, start + count - 1}) {
            prefetch(in_place(column).slice(next, 1).data);
          }
        }
        for (std::size_t next = row + rows; next < next_end; next += 8)
          prefetch<Fetch::to_write>(to + next);
        in_place(start + i).slice(row, rows).copy_to(to + row);
      }
    }
  }

  Values operator[](std::size_t column) const {
    if (!tile_.size()) return in_place(column);
    return Values::of(tile_.span().subspan((column - start_) * pitch_, first_.size));
  }

 private:
  Values in_place(std::size_t column) const {
    Values values = first_;
    values.data += static_cast<std::ptrdiff_t>(column) * spacing_;
    return values;
  }

  Values first_;
  std::ptrdiff_t spacing_;
  std::size_t pitch_;
  Scratch<double> tile_;
  std::size_t start_ = 0;
};

void refine_run(const std::array<SpacedSamples, 2>& columns, std::size_t start, std::size_t width,
                const RefineOptions& options, Meter& meter, std::span<double> out) {
  const auto& [u, v] = columns;
  TileReader readers[] = {{u.first.x, u.value_spacing, width},
                          {u.first.companion, u.weight_spacing, width},
                          {v.first.x, v.value_spacing, width},
                          {v.first.companion, v.weight_spacing, width}};
  for (std::size_t i = 0; i < out.size(); ++i) {
    const std::size_t at = start + i;
    if (i > 0) check_interrupt();
    if (i % width == 0) {
      for (TileReader& reader : readers) reader.load(at, std::min(width, out.size() - i));
    }
    const Sides sides{Side{{readers[0][at], readers[1][at]}, u.first.origin},
                      Side{{readers[2][at], readers[3][at]}, v.first.origin}};
    out[i] = refine(sides, options, meter) ? 0 : std::numeric_limits<double>::quiet_NaN();
  }
  const std::vector<double> distances = meter.finish();
  auto distance = distances.begin();
  for (double& slot : out) {
    if (slot == 0) slot = *distance++;
  }
}

}  // namespace

void refine_columns(const std::array<SpacedSamples, 2>& columns, const RefineOptions& options,
                    Meter& meter, std::span<double> out) {
  const std::size_t length = columns[0].first.size() + columns[1].first.size();
  const std::size_t wanted = workers_for(2 * out.size() * length, options.workers);
  const bool shared =
      wanted > 1 && out.size() >= 4 * wanted && length <= kPointsATask && meter.fork();
  const std::size_t workers = shared ? wanted : 1;
  // The tiles of all workers together hold at most a quarter of the columns.
  const std::size_t width = std::clamp<std::size_t>(out.size() / (4 * workers), 1, kWidestTile);
  if (!shared) return refine_run(columns, 0, width, options, meter, out);
  const std::size_t tasks = std::max(workers, out.size() * length / kPointsATask);
  fork_join(workers, tasks, [&](std::size_t, std::size_t task) {
    const std::size_t start = out.size() * task / tasks, end = out.size() * (task + 1) / tasks;
    refine_run(columns, start, width, {options.omit_nan, 1}, *meter.fork(),
               out.subspan(start, end - start));
  });
}

}  // namespace steinbound::exact
