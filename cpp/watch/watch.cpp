#include "watch/watch.hpp"

#include "base/interrupt.hpp"
#include "base/prefetch.hpp"
#include "base/rows.hpp"

namespace steinbound::watch {
namespace {

// The values in one task. Only the calling thread hears an interrupt, so no task may be long.
constexpr std::size_t kSlab = 1 << 21;
// Rows that lie side by side are turned into columns a group and a band at a time. A column's room
// in the buffer is an odd number of cache lines, so that the columns do not evict each other.
constexpr std::size_t kGroup = 16, kBand = 2 * kTile, kRoom = kBand + kRun + 8;

bool may_omit(double x, const Values& values, bool omit_nan) {
  return omit_nan && std::isnan(x) && values.may_be_missing();
}

bool lie_side_by_side(std::span<const Values> columns) {
  return columns.size() > 1 &&
         std::abs(columns[1].data - columns[0].data) < std::abs(columns[0].stride);
}

// Copies `size` rows from `first` on, to kRoom places for each column.
void gather(std::span<const Values> group, std::size_t first, std::size_t size, double* out) {
  constexpr std::size_t kRows = 32;
  for (std::size_t row = 0; row < size; row += kRows) {
    const std::size_t count = std::min(kRows, size - row);
    for (std::size_t column = 0; column < group.size(); ++column) {
      // No prefetcher follows a stride of many lines. Each column asks for its share of the rows.
      for (std::size_t k = column; k < kRows; k += group.size()) {
        const std::ptrdiff_t ahead = static_cast<std::ptrdiff_t>(first + row + 2 * kRows + k);
        for (const std::size_t which : {std::size_t{0}, group.size() / 2, group.size() - 1}) {
          prefetch(group[which].data, ahead * group[which].stride);
        }
      }
      group[column].slice(first + row, count).copy_to(out + column * kRoom + row);
    }
  }
}

}  // namespace

Watch::Watch(const Promise& promise, bool is_table)
    : promise_(promise), is_table_(is_table), columns_(promise.columns), gaps_(promise.columns) {}

void Watch::push(std::span<const double> row) {
  const std::size_t first_new = news_.size();
  for (std::size_t column = 0; column < row.size(); ++column) {
    const std::size_t known = news_.size();
    columns_[column].push(row[column], promise_, news_);
    if (news_.size() > known) place(column, std::span(news_).subspan(known));
  }
  rows_ += is_table_;
  if (news_.size() > first_new) publish(0, first_new);
}

void Watch::take_few(std::span<const Values> columns, bool omit_nan) {
  for (const Values& values : columns) {
    for_each_block<kRun>({values}, [&](std::size_t, const Block& block) {
      for (const double x : block.x) {
        if (!std::isfinite(x) && !may_omit(x, values, omit_nan)) throw Refusal();
      }
    });
  }
  const std::size_t first_new = news_.size();
  for (std::size_t column = 0; column < columns.size(); ++column) {
    take_column(column, columns[column], omit_nan, 1, news_);
  }
  publish(columns[0].size, first_new);
}

void Watch::take_many(std::span<const Values> columns, bool omit_nan, std::size_t workers) {
  const std::size_t rows = columns[0].size, first_new = news_.size();
  if (rows < kWorthThreads / columns.size()) workers = 1;
  const bool by_rows = lie_side_by_side(columns);
  const std::size_t group = by_rows ? std::min(kGroup, parts_of(columns.size(), workers)) : 1;
  std::vector<std::vector<Alarm>> found(workers);
  std::vector<std::vector<double>> buffers(workers);
  // A lone column has the threads to itself, and makes its own tasks.
  const std::size_t each = columns.size() == 1 ? workers : 1;
  const std::size_t height = each > 1 ? rows : kSlab / group;
  for (std::size_t row = 0; row < rows; row += height) {
    check_interrupt();
    fork_join(workers, parts_of(columns.size(), group), [&](std::size_t worker, std::size_t task) {
      const std::size_t first = task * group, width = std::min(group, columns.size() - first);
      std::array<Values, kGroup> slab;
      for (std::size_t k = 0; k < width; ++k) {
        slab[k] = columns[first + k].slice(row, std::min(height, rows - row));
      }
      if (by_rows) {
        take_group(first, std::span(slab).first(width), omit_nan, buffers[worker], found[worker]);
      } else {
        take_column(first, slab[0], omit_nan, each, found[worker]);
      }
    });
  }
  for (const auto& some : found) news_.insert(news_.end(), some.begin(), some.end());
  publish(rows, first_new);
}

void Watch::take_group(std::size_t first, std::span<const Values> group, bool omit_nan,
                       std::vector<double>& buffer, std::vector<Alarm>& found) {
  buffer.resize(std::max(buffer.size(), group.size() * kRoom));
  // What is left of a band after a column's last whole run waits in front of the next band.
  std::array<std::size_t, kGroup> waiting{};
  const std::size_t rows = group[0].size;
  for (std::size_t row = 0; row < rows; row += kBand) {
    const std::size_t size = std::min(kBand, rows - row);
    gather(group, row, size, buffer.data() + kRun);
    for (std::size_t k = 0; k < group.size(); ++k) {
      double* const band = buffer.data() + k * kRoom + kRun;
      const std::span<const double> ready(band - waiting[k], band + size);
      waiting[k] = row + size < rows ? (ready.size() - columns_[first + k].to_run_end()) % kRun : 0;
      take_column(first + k, Values::of(ready.first(ready.size() - waiting[k])),
                  may_omit(NAN, group[k], omit_nan), 1, found);
      std::ranges::copy(ready.last(waiting[k]), band - waiting[k]);
    }
  }
}

void Watch::take_column(std::size_t column, Values values, bool omit_nan, std::size_t workers,
                        std::vector<Alarm>& found) {
  while (values.size > 0) {
    const std::size_t first_new = found.size();
    std::size_t done = columns_[column].take(values, promise_, found, workers);
    place(column, std::span(found).subspan(first_new));
    // Where there is one gap there are usually more.
    if (done < values.size) {
      done += take_gappy(column, values.slice(done, values.size - done), omit_nan, found);
    }
    values = values.slice(done, values.size - done);
  }
}

// Closes up the gaps in the next values, so that they take the fast path. Returns how many it took.
std::size_t Watch::take_gappy(std::size_t column, const Values& values, bool omit_nan,
                              std::vector<Alarm>& found) {
  double present[kBand];
  std::uint16_t gaps[kBand];  // for each, the number of values before it
  const std::size_t to_run_end = columns_[column].to_run_end();
  const std::size_t size = std::min(values.size, kBand), wanted = kBand - 2 * kRun + to_run_end;
  const double* const x = values.slice(0, size).read(present).data();
  std::size_t count = 0, missing = 0;
  bool infinite = false;
  for (std::size_t i = 0; i < size && count < wanted; missing = ++i - count) {
    gaps[missing] = count;
    const double value = present[count] = x[i];
    count += !std::isnan(value);
    infinite |= std::isinf(value);
  }
  if (infinite || !may_omit(NAN, values, omit_nan)) throw Refusal();

  const Count seen = columns_[column].seen();
  std::size_t alarm = found.size();
  columns_[column].take(Values::of({present, count}), promise_, found);
  // Old gaps are forgotten as new ones come, so each alarm is placed in its turn.
  for (std::size_t gap = 0; is_table_ && !in_reference_ && gap < missing; ++gap) {
    for (; alarm < found.size() && found[alarm].at <= seen + gaps[gap]; ++alarm) {
      place(column, std::span(found).subspan(alarm, 1));
    }
    gaps_[column].add(seen + gaps[gap]);
  }
  place(column, std::span(found).subspan(alarm));
  return count + missing;
}

void Watch::place(std::size_t column, std::span<Alarm> found) const {
  for (Alarm& alarm : found) {
    alarm.column = column;
    alarm.at = gaps_[column].rows_at(alarm.at);
    alarm.since = gaps_[column].rows_at(alarm.since + 1) - 1;
  }
}

void Watch::publish(Count rows, std::size_t first_new) {
  if (is_table_ && !in_reference_) rows_ += rows;
  const auto added = std::span(news_).subspan(first_new);
  std::ranges::sort(added, {},
                    [](const Alarm& alarm) { return std::pair(alarm.at, alarm.column); });
  for (const Alarm& alarm : added) {
    if (alarms_.size() == kAlarmsKept) alarms_.pop_front();
    alarms_.push_back(alarm);
  }
}

void Watch::begin_reference() {
  in_reference_ = true;
  for (ColumnWatch& column : columns_) column.begin_reference();
}

Count Watch::end_reference() {
  in_reference_ = false;
  Count values = 0;
  for (ColumnWatch& column : columns_) values = std::max(values, column.end_reference(promise_));
  return values;
}

}  // namespace steinbound::watch
