// Overlapping the wait for memory with work that is in the cache.
#pragma once

#include <cstddef>
#include <cstdint>

namespace steinbound {

enum class Fetch { to_read, to_write };

// Brings the line that lies `bytes` past `from` into the first-level cache. An address past an
// array's end does no harm.
template <Fetch For = Fetch::to_read>
[[gnu::always_inline]] inline void prefetch(const void* from, std::ptrdiff_t bytes = 0) {
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(from) + bytes;
  __builtin_prefetch(reinterpret_cast<const void*>(address), For == Fetch::to_write);
}

// How far ahead to ask from a loop that is busy with a table in the cache.
inline constexpr std::ptrdiff_t kFarAhead = 1 << 14;

}  // namespace steinbound
