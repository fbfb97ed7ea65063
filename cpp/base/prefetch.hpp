// Overlapping the wait for memory with a loop that is busy with a table in the cache.
#pragma once

#include <cstdint>

namespace steinbound {

// Asks for the values a few blocks later in a stream. An address past its end does no harm.
inline void prefetch_after(const double* value) {
  constexpr std::uintptr_t kBytesAhead = 1 << 15;
  const std::uintptr_t later = reinterpret_cast<std::uintptr_t>(value) + kBytesAhead;
  __builtin_prefetch(reinterpret_cast<const void*>(later), 0, 2);
}

}  // namespace steinbound
