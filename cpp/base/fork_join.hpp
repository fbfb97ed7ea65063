// Threads that live for one call. There is no pool, so a process may fork between calls.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

#include "base/interrupt.hpp"

namespace steinbound {

// Calls job(worker, task) for each task below `tasks`, on at most `workers` threads, the caller's
// among them. Tasks start in order, so one may wait for an earlier one. `worker` is below
// `workers`. After an exception or an interrupt no further task starts, and it is rethrown once
// every thread has ended.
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
  std::vector<std::exception_ptr> errors(workers);
  const auto work = [&](std::size_t worker) {
    try {
      for (std::size_t task; (task = next++) < tasks;) {
        job(worker, task);
        if (worker == 0) check_interrupt();
      }
    } catch (...) {
      errors[worker] = std::current_exception();
      next = tasks;
    }
  };
  std::vector<std::thread> threads;
  threads.reserve(workers - 1);
  try {
    for (std::size_t worker = 1; worker < workers; ++worker) threads.emplace_back(work, worker);
  } catch (const std::system_error&) {
    // The system has no more threads to give. Those that did start share all the tasks.
  }
  work(0);
  for (std::thread& thread : threads) thread.join();
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace steinbound
