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

Signals::Signals()
    : Callback(nb::none()),
      main_thread_(nb::cast<uint64_t>(nb::module_::import_("threading").attr("main_thread")().attr("ident"))) {}

bool Signals::Arrived() {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_look_ || PyThread_get_thread_ident() != main_thread_) return has_failed();
  next_look_ = now + std::chrono::milliseconds(100);
  With([](nb::handle /*function*/) {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  });
  return has_failed();
}

void Raise(std::string_view message, linnet_status status) {
  const char* kind = status == LINNET_OVER_LIMIT   ? "LimitError"
                     : status == LINNET_CANCELLED  ? "CancelledError"
                     : status == LINNET_NOT_FINITE ? "NotFiniteError"
                                                   : "Error";
  const nb::object text = Steal(PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "backslashreplace"));
  PyErr_SetObject(Record(kind).ptr(), text.ptr());
  throw nb::python_error();
}

}  // namespace linnet::python
