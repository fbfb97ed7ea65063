// Threads that live for one call. There is no pool, so a process may fork between calls.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <future>
#include <system_error>
#include <vector>

#include "base/interrupt.hpp"

namespace steinbound {

// Calls job(worker, task) for each task below `tasks`, on at most `workers` threads, the caller's
// among them. Tasks start in order, so one may wait for an earlier one. `worker` is below
// `workers`. After an exception or an interrupt no further task starts, and it is rethrown once
// every thread has ended. If it is the caller's, the others end at their next `check_interrupt`.
template <class Job>
void fork_join(std::size_t workers, std::size_t tasks, Job&& job) {
  workers = std::min(workers, tasks);
  if (workers <= 1) {
    for (std::size_t task = 0; task < tasks; ++task) {
      if (task > 0) check_interrupt();
      job(std::size_t{0}, task);
    }
    return;
  }
  std::atomic<std::size_t> next{0};
  std::atomic<bool> stopped{false};
  const auto work = [&](std::size_t worker) {
    if (worker > 0) caller_stopped = &stopped;
    try {
      for (std::size_t task; (task = next++) < tasks;) {
        job(worker, task);
        if (worker == 0) check_interrupt();
      }
    } catch (...) {
      next = tasks;
      throw;
    }
  };
  std::vector<std::future<void>> helpers;  // each waits for its thread when it is destroyed
  helpers.reserve(workers - 1);
  try {
    for (std::size_t worker = 1; worker < workers; ++worker) {
      helpers.push_back(std::async(std::launch::async, work, worker));
    }
  } catch (const std::system_error&) {
    // The system has no more threads to give. Those that did start share all the tasks.
  }
  try {
    work(0);
    for (std::future<void>& helper : helpers) {
      constexpr std::chrono::milliseconds kPatience{20};
      while (helper.wait_for(kPatience) != std::future_status::ready) check_interrupt();
      helper.get();
    }
  } catch (...) {
    stopped = true;
    throw;
  }
}

}  // namespace steinbound
