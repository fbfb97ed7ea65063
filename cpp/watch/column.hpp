// The watch over one column: it fits bins, moves the tracker, and starts afresh after an alarm.
#pragma once

#include "watch/judge.hpp"
#include "watch/steps.hpp"

namespace steinbound::watch {

// On a busy machine, waiting for a thread can take as long as this many values do.
inline constexpr std::size_t kWorthThreads = 1 << 21;

class ColumnWatch {
 public:
  // Takes the values before the first that is not finite, and returns their number. With several
  // workers it may be interrupted half way.
  std::size_t take(const Values& values, const Promise& promise, std::vector<Alarm>& alarms,
                   std::size_t workers = 1);
  // The same for one finite value.
  void push(double x, const Promise& promise, std::vector<Alarm>& alarms);

  // The values between these two calls are learnt from, and neither tested nor counted.
  void begin_reference();
  Count end_reference(const Promise& promise);  // returns their number

  Count seen() const { return earlier_ + (t() > known_ ? t() - known_ : 0); }
  // How many more values end a run, after which `take` is at its fastest.
  std::size_t to_run_end() const { return -t() % kRun; }

  void write(ByteWriter& out) const;
  static ColumnWatch read(ByteReader& in, const Promise& promise);

 private:
  static constexpr Count kFirstDrift = 2048, kInReference = UINT64_MAX;
  static constexpr Count kSettled = 1 << 21;  // with no season by now, the history is dropped
  static constexpr std::size_t kPasts = 7, kNoTrend = 2, kOpening = 1 << 16;

  struct Feed;

  Count t() const { return tracker_ ? tracker_->t() : recent_.all().size(); }
  Count next_stop() const;
  Judge judge(const Promise& promise) const;

  void advance(Feed& feed);
  void keep(Feed& feed);
  std::size_t to_fence(const Feed& feed, std::size_t room) const;
  bool step_through(Feed& feed, std::size_t size);
  void skim(Feed& feed, std::size_t size);
  bool adopt(Feed& feed, const Survey& survey);
  bool settle(const Promise& promise, std::vector<Alarm>& alarms);
  bool glance(const Promise& promise, std::vector<Alarm>& alarms);
  void start_history();
  bool in_season(Count length);
  double level_of_last(Count length) const;
  void raise(const Alarm& alarm, Count first_fit, std::vector<Alarm>& alarms);
  void stop(const Promise& promise, std::vector<Alarm>& alarms);
  void remember();
  void refit(const Promise& promise);
  void set_floors(const Promise& promise, const Counts& counts);
  void restart(Count first_fit, std::size_t trend);
  std::size_t hold_back(const Values& values);
  void take_opening(const Promise& promise);

  // All counts but `earlier_` run from the last alarm.
  Count earlier_ = 0;
  Count known_ = 0;  // the length of the reference
  Count first_fit_ = kWary;
  std::size_t trend_ = kNoTrend;  // a slope or a drift this way is known already
  std::vector<double> opening_;   // the start of a reference, until it is taken
  Recent recent_;
  std::optional<Tracker> tracker_;
  std::vector<Past> pasts_;
  Counts floor_counts_{};  // those that the floors were set from
  std::vector<Candidate> found_;
  // These outlive a stage. Independent values pay for no history until a test has fired.
  std::optional<Seasons> seasons_;
  Fences fences_;
};

}  // namespace steinbound::watch
