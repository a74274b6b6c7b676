// The extension module linnet._core.
#include "interop.h"
#include "values.h"

NB_MODULE(_core, module) {
  using namespace linnet::python;
  // A session that a program keeps until it exits is no leak.
  nb::set_leak_warnings(false);
  ImportNumPy();
  module.attr("__version__") = linnet_version();
  module.def("isa", linnet_isa, "The tier of vector kernels that a new session uses. LINNET_ISA caps it.");
  module.def(
      "load_plugin", [](nb::handle path) { Check(linnet::LoadPlugin(FromPath(path))); }, nb::arg("path"),
      "Loads a shared library, and registers its custom operators for the rest of the process.");
  BindSession(module);
  BindTrainer(module);
  BindText(module);
  BindConverter(module);
}
