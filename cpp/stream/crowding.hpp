// Sharing a chained scan among threads, for as long as they have cores.
//
// Turns come every few microseconds, so a thread that loses its core stops all the others. On a
// busy machine one worker is therefore faster than two, and the helpers stand down.
#pragma once

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <fstream>
#include <string>
#include <thread>

#include "base/fork_join.hpp"

namespace steinbound::stream {

// Whether threads of this process have lately had to wait for one that was not running.
class Crowding {
 public:
  using Clock = std::chrono::steady_clock;

  // For tests of the threads, which must run however busy the machine is.
  static inline std::atomic<bool> ignored{false};

  static bool now() { return !ignored && Clock::now() < until_.load(std::memory_order_relaxed); }

  // Not if Linux says that every core has a thread to run: merely starting a helper would move the
  // caller onto a core that it must share. In a container both counts are the host's.
  static bool allows_helpers() {
    if (ignored || now()) return ignored;
    static const long cores = sysconf(_SC_NPROCESSORS_CONF);
    std::string average;
    long runnable = 0;
    std::ifstream("/proc/loadavg") >> average >> average >> average >> runnable;
    return runnable < cores;
  }

  // Working alone for a multiple of each wait bounds the share of time that waits can take.
  static void note_wait(Clock::time_point since) {
    using namespace std::chrono_literals;
    const Clock::time_point now = Clock::now();
    if (now - since < 250us) return;
    const auto rest = 12 * std::min<Clock::duration>(now - since, 50ms);
    until_.store(std::max(now, until_.load(std::memory_order_relaxed)) + rest);
  }

  // Spins for as long as a running thread could need, and then sleeps.
  static void wait_for(const std::atomic<std::size_t>& turn, std::size_t mine) {
    using namespace std::chrono_literals;
    const auto has_come = [&] { return turn.load(std::memory_order_acquire) == mine; };
    for (int spins = 0; spins < 4096; ++spins) {
      if (has_come()) return;
    }
    const Clock::time_point since = Clock::now();
    while (!has_come()) {
      if (Clock::now() - since > 60us) std::this_thread::sleep_for(50us);
    }
    note_wait(since);
  }

 private:
  static inline std::atomic<Clock::time_point> until_{};
};

// Calls job(worker, tile) for each tile, starting them in order, with helpers while they help.
template <class Job>
void share_tiles(std::size_t workers, std::size_t tiles, Job job) {
  constexpr std::size_t kBetweenInterrupts = 256;
  if (workers == 1) {
    for (std::size_t tile = 0; tile < tiles; ++tile) {
      job(0, tile);
      if ((tile + 1) % kBetweenInterrupts == 0) check_interrupt();
    }
    return;
  }
  std::atomic<std::size_t> next{0};
  std::atomic<bool> failed{false};
  auto left = Crowding::Clock::now();
  fork_join(workers, workers, [&](std::size_t worker, std::size_t) {
    try {
      while (!failed && (worker == 0 || !Crowding::now())) {
        const std::size_t tile = next++;
        if (tile >= tiles) break;
        job(worker, tile);
        if (worker == 0) check_interrupt();
      }
    } catch (...) {
      failed = true;
      throw;
    }
    if (worker == 0) left = Crowding::Clock::now();
  });
  Crowding::note_wait(left);  // for the helpers to end
}

}  // namespace steinbound::stream
