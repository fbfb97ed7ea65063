// What every file of bindings shares: its registration, and the views of NumPy arrays.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <optional>
#include <span>

#include "base/rows.hpp"

namespace steinbound::bindings {

namespace py = pybind11;

// A file-scope `const Area area{"name", bind};` makes bind fill the submodule `_core.name`.
struct Area {
  Area(const char* name, void (*bind)(py::module_&));
};

// A contiguous float64 argument. pybind11 converts anything else, so large data should be Values.
using Doubles = py::array_t<double, py::array::c_style | py::array::forcecast>;

inline std::span<const double> span_of(const Doubles& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

inline std::span<double> output_of(Doubles& array) {
  return {array.mutable_data(), static_cast<std::size_t>(array.size())};
}

// Views a real or boolean array along its last axis, without copying. With more axes than one, the
// view is of the first row.
Values values_of(const py::array& array);

using Companion = std::optional<py::array>;
Rows rows_of(const py::array& x, const Companion& companion = {});

// The result of `work`, which runs without the GIL.
template <class Work>
auto unlocked(Work work) {
  const py::gil_scoped_release released;
  return work();
}

}  // namespace steinbound::bindings
