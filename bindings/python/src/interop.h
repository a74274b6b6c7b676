// What every part of the Python module needs: text, paths and linnet.Error.
#ifndef BINDINGS_PYTHON_SRC_INTEROP_H_
#define BINDINGS_PYTHON_SRC_INTEROP_H_

#include <nanobind/nanobind.h>

#include <chrono>
#include <exception>
#include <string>
#include <string_view>
#include <utility>

#include "linnet/linnet.hpp"

namespace linnet::python {

namespace nb = nanobind;

// Owns the result of a call of Python's C API, and turns null into the exception that the call set.
nb::object Steal(PyObject* result);

// Bytes that are not UTF-8 survive the round trip, as lone surrogates.
nb::object ToText(std::string_view bytes);
std::string FromText(nb::handle text);

// Of a str, bytes or os.PathLike.
std::string FromPath(nb::handle path);

// A class of linnet._records.
nb::object Record(const char* name);

// Raises linnet.Error, or the kind of it that goes with the status.
[[noreturn]] void Raise(std::string_view message, linnet_status status = LINNET_INVALID_INPUT);

inline void Check(const Outcome& outcome) {
  if (!outcome) Raise(outcome.message(), outcome.status());
}

template <typename T>
T Take(Expected<T> expected) {
  Check(expected);
  return std::move(*expected);
}

// A Python function that C++ calls while it does not hold the GIL. An exception cannot unwind that C++, so it ends the
// calls, and waits to be taken.
class Callback {
 public:
  explicit Callback(nb::object function) : function_(std::move(function)) {}

  explicit operator bool() const { return !function_.is_none(); }

  // `call` is given the function.
  template <typename Call>
  void With(Call call) {
    if (failure_) return;
    const nb::gil_scoped_acquire acquire;
    try {
      call(function_);
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  bool has_failed() const { return failure_ != nullptr; }
  std::exception_ptr TakeFailure() { return std::exchange(failure_, nullptr); }

 private:
  nb::object function_;
  std::exception_ptr failure_;
};

// Lets Python handle signals, such as Ctrl-C, during work that does not hold the GIL.
class Signals : public Callback {
 public:
  Signals();

  // Whether a handler has raised. It takes the GIL only now and then, and only on the main thread, where handlers run.
  bool Arrived();

 private:
  uint64_t main_thread_;
  std::chrono::steady_clock::time_point next_look_;
};

template <typename Function>
auto WithoutGil(const Function& function) {
  const nb::gil_scoped_release release;
  return function();
}

void BindSession(nb::module_& module);
void BindTrainer(nb::module_& module);
void BindText(nb::module_& module);
void BindConverter(nb::module_& module);

}  // namespace linnet::python

#endif  // BINDINGS_PYTHON_SRC_INTEROP_H_
