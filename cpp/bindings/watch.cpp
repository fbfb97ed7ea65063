#include "watch/watch.hpp"

#include "bindings/area.hpp"

namespace steinbound::bindings::for_watch {
namespace {

using watch::Watch;

// Each array is one column, or a matrix of several.
std::vector<Values> columns_of(const std::vector<py::array>& arrays, const Watch& state) {
  std::vector<Values> columns;
  for (const py::array& array : arrays) {
    if (array.ndim() < 1 || array.ndim() > 2 || array.shape(0) != arrays[0].shape(0)) {
      throw py::value_error("expected columns of one length");
    }
    Values column = values_of(array);
    const std::ptrdiff_t across = column.stride;
    column.size = array.shape(0);
    column.stride = array.strides(0);
    for (py::ssize_t k = array.ndim() == 2 ? array.shape(1) : 1; k > 0;
         --k, column.data += across) {
      columns.push_back(column);
    }
  }
  if (columns.size() != state.promise().columns) throw py::value_error("expected every column");
  return columns;
}

// The state only ever changes while the GIL is held, so a reader or a fork never sees it half done.
void take(Watch& self, const std::vector<py::array>& arrays, bool omit_nan, std::size_t workers,
          bool anew) {
  const std::vector<Values> columns = columns_of(arrays, self);
  // To copy a column's state costs about as much as to check this many of its values.
  constexpr std::size_t kFewRows = 2048, kFewValues = 1 << 21;
  const std::size_t rows = columns[0].size, stale = anew ? self.news().size() : 0;
  if (rows < kFewRows && rows * columns.size() < kFewValues) {
    self.take_few(columns, omit_nan);
  } else {
    self = unlocked([&] {
      Watch draft = self;
      draft.take_many(columns, omit_nan, std::max<std::size_t>(workers, 1));
      return draft;
    });
  }
  self.drop_news(stale);
}

template <class Alarms>
py::list tuples_of(const Alarms& alarms) {
  py::list all;
  for (const auto& [at, since, column, kind, before, after] : alarms) {
    all.append(py::make_tuple(at, since, column, kind, before.middle, after.middle,
                              py::make_tuple(before.low, before.high),
                              py::make_tuple(after.low, after.high)));
  }
  return all;
}

// Takes a finite float or a small integer, and returns whether x was one. This is written against
// CPython itself, because pybind11's dispatch would cost more than all the rest of the update.
PyObject* push(PyObject* capsule, PyObject* x) {
  Watch& self = *static_cast<Watch*>(PyCapsule_GetPointer(capsule, nullptr));
  double value = NAN;
  if (PyFloat_Check(x)) {
    value = PyFloat_AS_DOUBLE(x);
  } else if (int overflow = 0; PyLong_Check(x)) {
    const long long whole = PyLong_AsLongLongAndOverflow(x, &overflow);
    if (!overflow && whole >= -(1LL << 53) && whole <= 1LL << 53) value = whole;
  }
  if (!std::isfinite(value) || self.promise().columns != 1) Py_RETURN_FALSE;
  try {
    self.drop_news(self.news().size());
    self.push(value);
  } catch (const std::bad_alloc&) {
    return PyErr_NoMemory();
  }
  Py_RETURN_TRUE;
}

// `push` for one state, which it keeps alive.
py::object pusher(const py::object& state) {
  static PyMethodDef definition{"push", push, METH_O, nullptr};
  const auto release = [](PyObject* capsule) {
    Py_XDECREF(static_cast<PyObject*>(PyCapsule_GetContext(capsule)));
  };
  const py::capsule owner(&state.cast<Watch&>(), nullptr, +release);
  PyCapsule_SetContext(owner.ptr(), state.inc_ref().ptr());
  return py::reinterpret_steal<py::object>(PyCFunction_New(&definition, owner.ptr()));
}

void bind(py::module_& m) {
  m.attr("MOST_COLUMNS") = Watch::kMostColumns;
  py::class_<Watch>(m, "WatchState")
      .def(py::init([](double alpha, double every, double tolerance, std::size_t columns) {
        return Watch({alpha, every, tolerance, std::max<std::size_t>(columns, 1)}, columns > 0);
      }))
      .def_property_readonly("n", &Watch::n)
      .def_property_readonly("settings",
                             [](const Watch& self) {
                               const auto [alpha, every, tolerance, columns] = self.promise();
                               return std::tuple(alpha, every, tolerance,
                                                 self.is_table() * columns);
                             })
      .def("take", take)
      .def("pusher", pusher)
      .def("begin_reference", &Watch::begin_reference)
      .def("end_reference", &Watch::end_reference)
      .def("alarms", [](const Watch& self) { return tuples_of(self.alarms()); })
      .def("news", [](const Watch& self) { return tuples_of(self.news()); })
      .def("draft",
           [](Watch copy) {
             copy.drop_news(copy.news().size());
             return copy;
           })
      .def("to_bytes", [](const Watch& self) { return py::bytes(self.to_bytes()); })
      .def_static("from_bytes", &Watch::from_bytes);
}

const Area area{"watch", bind};

}  // namespace
}  // namespace steinbound::bindings::for_watch
