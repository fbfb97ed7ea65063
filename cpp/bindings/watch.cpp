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

// A float, or an integer that float64 holds. Anything else is NaN.
double plain_number(PyObject* x) {
  if (x && PyFloat_Check(x)) return PyFloat_AS_DOUBLE(x);
  if (!x || !PyLong_Check(x)) return NAN;
  int overflow = 0;
  const long long whole = PyLong_AsLongLongAndOverflow(x, &overflow);
  return !overflow && whole >= -(1LL << 53) && whole <= 1LL << 53 ? static_cast<double>(whole)
                                                                  : NAN;
}

struct RowTaker {
  py::object owner;  // keeps `state` alive
  Watch& state;
  std::vector<py::object> labels;
  std::vector<double> row;
};

// Takes one finite number, or a dict with one for each label, and returns whether x was that. This
// is written against CPython itself, because pybind11's dispatch would cost more than the update.
PyObject* push(PyObject* capsule, PyObject* x) {
  auto& [owner, state, labels, row] =
      *static_cast<RowTaker*>(PyCapsule_GetPointer(capsule, nullptr));
  if (PyDict_CheckExact(x) && labels.size() == row.size() && py::len(x) == row.size()) {
    for (std::size_t k = 0; k < row.size(); ++k) {
      row[k] = plain_number(PyDict_GetItem(x, labels[k].ptr()));
    }
  } else {
    row[0] = row.size() == 1 ? plain_number(x) : NAN;
  }
  if (!std::ranges::all_of(row, [](double value) { return std::isfinite(value); })) Py_RETURN_FALSE;
  try {
    state.drop_news(state.news().size());
    state.push(row);
  } catch (const std::bad_alloc&) {
    return PyErr_NoMemory();
  }
  Py_RETURN_TRUE;
}

// `push` for one state.
py::object pusher(const py::object& owner, std::vector<py::object> labels) {
  static PyMethodDef definition{"push", push, METH_O, nullptr};
  Watch& state = owner.cast<Watch&>();
  const py::capsule taker(
      new RowTaker{owner, state, std::move(labels), std::vector<double>(state.promise().columns)},
      [](void* self) { delete static_cast<RowTaker*>(self); });
  return py::reinterpret_steal<py::object>(PyCFunction_New(&definition, taker.ptr()));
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
