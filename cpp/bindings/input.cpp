#include <pybind11/gil_safe_call_once.h>

#include "base/screen.hpp"
#include "bindings/area.hpp"

namespace steinbound::bindings::for_input {
namespace {

using Flags = std::optional<py::array>;
// The values, the masked and the null entries, the rule, and whether integers may be rounded.
using Given = std::tuple<py::array, Flags, Flags, double, double, bool, bool, bool, bool>;

// The mask of the rows that count, or None for all. Each column of a table comes by itself.
py::object screen(const std::vector<Given>& given, py::ssize_t size) {
  std::vector<Column> columns;
  for (const auto& [values, masked, null, least, most, whole, omit, weight, wide] : given) {
    Column& column = columns.emplace_back(Column{values_of(values)});
    column.values.may_round = wide;
    if (masked) column.masked = values_of(*masked);
    if (null) column.null = values_of(*null);
    column.rule = {least, most, whole, omit, weight};
    if (values.size() != size || (masked && masked->size() != size) ||
        (null && null->size() != size)) {
      throw py::value_error("expected columns of one length");
    }
  }
  py::array_t<bool> kept(size);
  const std::span<bool> flags(kept.mutable_data(), size);
  const auto kernel = simd::kernels<ScreenKernels>().screen;
  return unlocked([&] { return kernel(columns, flags); }) ? py::object(kept) : py::none();
}

// NumPy's values[kept], several times as fast for a plain column of 8-byte entries.
py::object select(const py::array& values, const py::array_t<bool, py::array::c_style>& kept) {
  const auto* const words = static_cast<const std::uint64_t*>(values.data());
  if (values.ndim() != 1 || values.itemsize() != 8 || values.strides(0) != 8 ||
      values.size() != kept.size() || values.dtype().kind() == 'O' ||
      reinterpret_cast<std::uintptr_t>(words) % 8) {
    return values[kept];
  }
  const std::span all(words, values.size());
  py::array out(values.dtype(), values.size());
  auto* const into = static_cast<std::uint64_t*>(out.mutable_data());
  const auto kernel = simd::kernels<ScreenKernels>().select;
  return out[py::slice(0, unlocked([&] { return kernel(all, kept.data(), into); }), 1)];
}

void bind(py::module_& m) {
  PYBIND11_CONSTINIT static py::gil_safe_call_once_and_store<py::object> type;
  type.call_once_and_store_result(
      [&] { return py::exception<Refusal>(m, "Refusal", PyExc_ValueError); });
  py::register_local_exception_translator([](std::exception_ptr error) {
    try {
      std::rethrow_exception(error);
    } catch (const Refusal& refusal) {
      constexpr const char* kReasons[] = {"unknown", "missing", "inexact", "outside"};
      py::set_error(type.get_stored(), py::make_tuple(refusal.row, refusal.column,
                                                      kReasons[static_cast<int>(refusal.reason)]));
    }
  });
  m.def("screen", screen);
  m.def("select", select);
}

const Area area{"input", bind};

}  // namespace
}  // namespace steinbound::bindings::for_input
