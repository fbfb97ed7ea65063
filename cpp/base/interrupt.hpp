// Letting a long loop be stopped from outside.
#pragma once

#include <atomic>
#include <cstddef>
#include <exception>

namespace steinbound {

// Set once by whoever embeds the core. It throws if the user has asked to stop.
inline void (*interrupt_hook)() = nullptr;

// On a thread that `fork_join` started, whether its work is no longer wanted.
inline thread_local const std::atomic<bool>* caller_stopped = nullptr;

// Costs a look at the clock, so call it after some microseconds of work at least, from any thread,
// and only where an exception leaves nothing half changed. `fork_join` calls it between tasks.
inline void check_interrupt() {
  if (caller_stopped && *caller_stopped) throw std::exception();
  if (interrupt_hook) interrupt_hook();
}

// The same, at every 65,536th turn of a tight loop.
inline void check_interrupt_at(std::size_t turn) {
  if (turn % 65536 == 65535) [[unlikely]]
    check_interrupt();
}

}  // namespace steinbound
