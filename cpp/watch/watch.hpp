// A watch over the columns of one stream, with their alarms in the order of the rows.
#pragma once

#include <deque>
#include <string>

#include "watch/column.hpp"
#include "watch/gaps.hpp"

namespace steinbound::watch {

class Watch {
 public:
  static constexpr std::size_t kAlarmsKept = 1000, kMostColumns = 1 << 20;

  // In a table a row counts even where its values are missing; in a lone stream it does not.
  Watch(const Promise& promise, bool is_table);

  // Each takes a view of every column, all of one length, and throws a Refusal for an infinity,
  // or for a NaN that is not to be omitted.
  //
  // For a few rows: they are checked first, so the watch is never left half changed.
  void take_few(std::span<const Values> columns, bool omit_nan);
  // For many: this may be refused or interrupted half way, so call it on a copy.
  void take_many(std::span<const Values> columns, bool omit_nan, std::size_t workers);

  // One finite value for each column.
  void push(std::span<const double> row);

  void begin_reference();
  Count end_reference();  // returns the most values that a column had in it

  const Promise& promise() const { return promise_; }
  bool is_table() const { return is_table_; }
  Count n() const { return is_table_ ? rows_ : columns_[0].seen(); }
  const std::deque<Alarm>& alarms() const { return alarms_; }
  // Those that have not been dropped, however many. They are not saved.
  const std::vector<Alarm>& news() const { return news_; }
  void drop_news(std::size_t count) { news_.erase(news_.begin(), news_.begin() + count); }

  std::string to_bytes() const;
  static Watch from_bytes(std::string_view bytes);

 private:
  void take_column(std::size_t column, Values values, bool omit_nan, std::size_t workers,
                   std::vector<Alarm>& found);
  std::size_t take_gappy(std::size_t column, const Values& values, bool omit_nan,
                         std::vector<Alarm>& found);
  void take_group(std::size_t first, std::span<const Values> group, bool omit_nan,
                  std::vector<double>& buffer, std::vector<Alarm>& found);
  void place(std::size_t column, std::span<Alarm> found) const;
  void publish(Count rows, std::size_t first_new);

  Promise promise_;
  bool is_table_, in_reference_ = false;
  Count rows_ = 0;
  std::vector<ColumnWatch> columns_;
  std::vector<Gaps> gaps_;
  std::deque<Alarm> alarms_;
  std::vector<Alarm> news_;
};

}  // namespace steinbound::watch
