// Many short rounds of tasks, on threads that are started once.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <thread>

#include "base/fork_join.hpp"

namespace steinbound::stein {

// Calls job(task) for each task below `tasks`, then close(), and repeats while that returns true.
// A thread that waits holds no task, so on a busy machine the others go on without it.
template <class Job, class Close>
void in_rounds(std::size_t workers, std::size_t tasks, Job&& job, Close&& close) {
  // A round's last task ends within about this many yields, and a sleep would take longer.
  constexpr int kYields = 200;
  std::atomic<std::size_t> started = 0, finished = 0;
  std::atomic<bool> over = false;
  std::mutex mutex;  // held to open a round or to end them, so that no sleeper misses that
  std::condition_variable changed;
  const auto go_on = [&](bool more) {
    const std::lock_guard lock(mutex);
    if (!more) over = true;
    if (!over) finished = 0, started = 0;
    changed.notify_all();
  };
  const auto ready = [&] { return over || started < tasks; };
  fork_join(workers, workers, [&](std::size_t, std::size_t) {
    try {
      while (!over) {
        if (const std::size_t task = started++; task < tasks) {
          job(task);
          check_interrupt();
          if (++finished == tasks) go_on(close());
          continue;
        }
        for (int turn = 0; turn < kYields && !ready(); ++turn) std::this_thread::yield();
        if (ready()) continue;
        std::unique_lock lock(mutex);
        changed.wait(lock, ready);
      }
    } catch (...) {
      go_on(false);
      throw;
    }
  });
}

}  // namespace steinbound::stein
