#include "simd/dispatch.hpp"

#include <atomic>
#include <stdexcept>

namespace steinbound::simd {
namespace {

std::string name_of(Isa isa) {
  constexpr const char* kNames[] = {"sse2", "avx2", "avx512", "neon"};
  return kNames[static_cast<int>(isa)];
}

std::vector<Isa> detect() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  std::vector<Isa> found{Isa::sse2};
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return found;
  found.push_back(Isa::avx2);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512vl")) {
    found.push_back(Isa::avx512);
  }
  return found;
#else
  return {Isa::neon};
#endif
}

std::atomic<Isa> active{detect().back()};

}  // namespace

std::vector<std::string> available_isas() {
  std::vector<std::string> names;
  for (Isa isa : detect()) names.push_back(name_of(isa));
  return names;
}

Isa active_isa() { return active.load(std::memory_order_relaxed); }

std::string active_isa_name() { return name_of(active_isa()); }

void activate_isa(const std::string& name) {
  std::string choices;
  for (Isa isa : detect()) {
    if (name_of(isa) == name) return active.store(isa);
    choices += (choices.empty() ? "" : ", ") + name_of(isa);
  }
  throw std::invalid_argument("instruction set '" + name + "' is not available here; choose from " +
                              choices);
}

}  // namespace steinbound::simd
