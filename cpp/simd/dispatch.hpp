// The run-time choice between the builds of a kernel.
#pragma once

#include <string>
#include <vector>

namespace steinbound::simd {

enum class Isa { sse2, avx2, avx512, neon };

// The instruction sets that this build has and this processor runs, oldest first.
std::vector<std::string> available_isas();
std::string active_isa_name();
Isa active_isa();
// Throws std::invalid_argument unless `name` is available.
void activate_isa(const std::string& name);

// `Table` is a struct of function pointers that declares
//     template <simd::Isa> static const Table& build();
// A *.simd.cpp file, compiled once for each instruction set, defines that with STEINBOUND_KERNELS.
template <class Table>
const Table& kernels() {
#if defined(__x86_64__)
  switch (active_isa()) {
    case Isa::avx512:
      return Table::template build<Isa::avx512>();
    case Isa::avx2:
      return Table::template build<Isa::avx2>();
    default:
      return Table::template build<Isa::sse2>();
  }
#else
  return Table::template build<Isa::neon>();
#endif
}

}  // namespace steinbound::simd
