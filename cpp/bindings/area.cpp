#include "bindings/area.hpp"

#include <bit>
#include <chrono>
#include <string>
#include <utility>
#include <vector>

namespace steinbound::bindings {
namespace {

auto& areas() {
  static std::vector<std::pair<const char*, void (*)(py::module_&)>> registered;
  return registered;
}

ValueType type_of(const py::dtype& dtype) {
  using enum ValueType;
  const py::ssize_t size = dtype.itemsize();
  switch (dtype.kind()) {
    case 'f':
      return size == 8 ? f64 : size == 4 ? f32 : size == 2 ? f16 : long_double;
    case 'i':
      return size == 8 ? i64 : size == 4 ? i32 : size == 2 ? i16 : i8;
    case 'u':
      return size == 8 ? u64 : size == 4 ? u32 : size == 2 ? u16 : u8;
    case 'b':
      return boolean;
    default:
      throw py::type_error("expected real numbers, not dtype " + std::string(py::str(dtype)));
  }
}

unsigned long main_thread;

// Python runs its signal handlers on the main thread alone. Taking the GIL may mean a wait of some
// milliseconds for another thread, so that is done only ten times a second.
void answer_signals() {
  using Clock = std::chrono::steady_clock;
  static Clock::time_point due;
  if (PyThread_get_thread_ident() != main_thread || Clock::now() < due) return;
  const py::gil_scoped_acquire acquired;
  due = Clock::now() + std::chrono::milliseconds(100);
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

}  // namespace

Area::Area(const char* name, void (*bind)(py::module_&)) { areas().emplace_back(name, bind); }

Values values_of(const py::array& array) {
  const py::dtype dtype = array.dtype();
  const py::ssize_t last = array.ndim() - 1;
  const char foreign = std::endian::native == std::endian::little ? '>' : '<';
  return {static_cast<const std::byte*>(array.data()), static_cast<std::size_t>(array.shape(last)),
          array.strides(last), type_of(dtype), dtype.byteorder() == foreign};
}

Rows rows_of(const py::array& x, const Companion& companion) {
  if (!companion) return {values_of(x)};
  Rows rows{values_of(x), values_of(*companion)};
  if (rows.companion.size != rows.size()) throw py::value_error("expected columns of one length");
  rows.companion.may_round = true;
  return rows;
}

PYBIND11_MODULE(_core, core) {
  const py::object thread = py::module_::import("threading").attr("main_thread")();
  main_thread = thread.attr("ident").cast<unsigned long>();
  interrupt_hook = answer_signals;
  for (const auto& [name, bind] : areas()) {
    py::module_ area = core.def_submodule(name);
    bind(area);
  }
}

}  // namespace steinbound::bindings
