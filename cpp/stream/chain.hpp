// The chained scan: tiles take turns, round by round, to carry the totals across their blocks.
//
// Turns come every few microseconds, so a thread that loses its core stops all the others. On a
// busy machine one worker is therefore faster than two, and the helpers stand down for a while.
#pragma once

#include <atomic>
#include <chrono>
#include <cmath>
#include <thread>

#include "base/fork_join.hpp"
#include "base/refusal.hpp"
#include "stream/path.hpp"

namespace steinbound::stream {

// Whether threads of this process have lately had to wait for one that was not running.
class Crowding {
 public:
  using Clock = std::chrono::steady_clock;

  static bool now() { return Clock::now() < until_.load(std::memory_order_relaxed); }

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
  for (std::atomic<std::size_t> next{0}; next < tiles;) {
    const bool crowded = Crowding::now();
    std::atomic<bool> over{false};
    auto left = Crowding::Clock::now();
    fork_join(crowded ? 1 : workers, workers, [&](std::size_t worker, std::size_t) {
      try {
        for (std::size_t tile; !over && (tile = next++) < tiles;) {
          job(worker, tile);
          if (worker == 0) check_interrupt();
          if (Crowding::now() != crowded) over = true;
        }
      } catch (...) {
        over = true;
        throw;
      }
      if (worker == 0) left = Crowding::Clock::now();
    });
    Crowding::note_wait(left);  // for the helpers to end
  }
}

class Chain {
 public:
  Chain(const Path& path, const Totals& start) : path_(path) {
    for (int round = 0; round < path.rounds; ++round) turns_[round].totals = start;
  }

  void carry(std::size_t tile, int round, std::span<PathBlock> blocks) {
    auto& [turn, totals] = turns_[round];
    Crowding::wait_for(turn, tile);
    for (std::size_t slot = 0; slot < path_.slots.size(); ++slot) {
      if (path_.slots[slot].round != round) continue;
      const Fold fold = path_.slots[slot].fold;
      Sum<> total = totals[slot];
      for (PathBlock& block : blocks) {
        block.before[slot] = total.value();
        fold_into(total, fold, block.own[slot]);
      }
      totals[slot] = total;
    }
    turn.store(tile + 1, std::memory_order_release);
  }

  // A sum that was ever NaN or infinite still is.
  Totals finished() const {
    Totals totals{};
    for (std::size_t slot = 0; slot < path_.slots.size(); ++slot) {
      totals[slot] = turns_[path_.slots[slot].round].totals[slot];
      if (path_.slots[slot].fold == Fold::sum && !std::isfinite(totals[slot].value()))
        throw Refusal();
    }
    return totals;
  }

 private:
  // The turn guards its round's slots, and brings them along in its cache line.
  struct alignas(64) Turn {
    std::atomic<std::size_t> tile{0};
    Totals totals;
  };

  const Path& path_;
  Turn turns_[kMostRounds];
};

}  // namespace steinbound::stream
