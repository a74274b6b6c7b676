#include "interop.h"

namespace linnet::python {

nb::object Steal(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

nb::object ToText(std::string_view bytes) {
  return Steal(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "surrogateescape"));
}

std::string FromText(nb::handle text) {
  const nb::bytes bytes(Steal(PyUnicode_AsEncodedString(text.ptr(), nullptr, "surrogateescape")));
  return {bytes.c_str(), bytes.size()};
}

std::string FromPath(nb::handle path) {
  PyObject* bytes = nullptr;
  if (PyUnicode_FSConverter(path.ptr(), static_cast<void*>(&bytes)) == 0) throw nb::python_error();
  return nb::steal<nb::bytes>(bytes).c_str();
}

nb::object Record(const char* name) { return nb::module_::import_("linnet._records").attr(name); }

void Raise(std::string_view message) {
  const nb::object text = Steal(PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "backslashreplace"));
  PyErr_SetObject(Record("Error").ptr(), text.ptr());
  throw nb::python_error();
}

}  // namespace linnet::python
