// Many short rounds of tasks, on threads that are started once.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>

#include "base/fork_join.hpp"

namespace steinbound::stein {

// Calls job(task) for each task below `tasks`, then close(), and repeats while that returns true.
// A thread that waits holds no task, so on a busy machine the others go on without it.
template <class Job, class Close>
void in_rounds(std::size_t workers, std::size_t tasks, Job&& job, Close&& close) {
  std::mutex mutex;  // guards the three below
  std::size_t started = 0, finished = 0;
  bool over = false;
  std::condition_variable changed;
  fork_join(workers, workers, [&](std::size_t, std::size_t) {
    std::unique_lock lock(mutex);
    try {
      while (changed.wait(lock, [&] { return over || started < tasks; }), !over) {
        const std::size_t task = started++;
        lock.unlock();
        job(task);
        check_interrupt();
        lock.lock();
        if (++finished < tasks) continue;
        started = finished = 0;
        over |= !close();
        changed.notify_all();
      }
    } catch (...) {
      if (!lock) lock.lock();
      over = true;
      changed.notify_all();
      throw;
    }
  });
}

}  // namespace steinbound::stein
