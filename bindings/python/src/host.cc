#include "host.h"

#include <cmath>

namespace linnet::python {

nb::object Describe(const linnet_value_info& info) {
  nb::list shape;
  for (int axis = 0; axis < info.rank; ++axis) {
    if (info.shape[axis] >= 0) {
      shape.append(info.shape[axis]);
    } else {
      shape.append(info.symbols[axis] != nullptr ? ToText(info.symbols[axis]) : nb::none());
    }
  }
  nb::list containers;
  for (const linnet_container container : ContainersOf(info)) {
    containers.append(container == LINNET_CONTAINER_LIST ? "list" : "optional");
  }
  nb::object record = Record("ValueInfo")(ToText(info.name), linnet_dtype_name(info.dtype),
                                          info.rank < 0 ? nb::none() : nb::object(shape), nb::tuple(containers));
  if (info.alias) record.attr("alias") = ToText(info.alias);
  record.attr("scale") = info.scale;
  record.attr("zero_point") = info.zero_point;
  return record;
}

std::string NameFrom(nb::handle name) {
  if (!PyUnicode_Check(name.ptr())) throw nb::type_error("the names of inputs and outputs are of type str");
  return FromText(name);
}

nb::dict AsDict(nb::handle feed) {
  if (PyDict_Check(feed.ptr())) return nb::borrow<nb::dict>(feed);
  if (!nb::hasattr(feed, "keys")) throw nb::type_error("input_feed is a mapping from names to arrays");
  nb::dict copy;
  copy.update(feed);
  return copy;
}

nb::object Describe(const linnet_profile_entry& call) {
  return Record("ProfileEntry")(ToText(call.node), call.op, call.provider, call.kernel, call.start_seconds,
                                call.seconds, call.flops, call.bytes, call.threads);
}

Model LoadModel(nb::handle source, nb::bytes& kept) {
  if (PyObject_CheckBuffer(source.ptr()) == 0) return Take(Model::Load(FromPath(source)));
  // This copies any buffer that could change under the model.
  kept = nb::bytes(source);
  return Take(Model::FromBuffer({static_cast<const std::byte*>(kept.data()), kept.size()}));
}

void TakeGuards(const nb::kwargs& arguments, Signals& signals, SessionOptions& options) {
  options.interrupter = [](void* given) -> int { return static_cast<Signals*>(given)->Arrived(); };
  options.interrupter_data = &signals;
  options.verify_checksum = static_cast<bool>(nb::bool_(arguments.attr("pop")("verify_checksum", true)));
  constexpr std::pair<const char*, linnet_limit> kLimits[]{{"memory_limit", LINNET_LIMIT_MEMORY},
                                                           {"node_limit", LINNET_LIMIT_NODES},
                                                           {"nesting_limit", LINNET_LIMIT_NESTING},
                                                           {"loop_limit", LINNET_LIMIT_LOOP_TRIPS},
                                                           {"timeout", LINNET_LIMIT_MILLISECONDS}};
  for (const auto& [name, limit] : kLimits) {
    const nb::object given = arguments.attr("pop")(name, nb::none());
    if (given.is_none()) continue;
    const double value = static_cast<double>(nb::float_(given)) * (limit == LINNET_LIMIT_MILLISECONDS ? 1000 : 1);
    if (!(value > 0)) Raise(StrCat(name, " must be above 0, or None for the default"));
    options.limits[limit] = static_cast<uint64_t>(std::min(std::ceil(value), 0x1p62));
  }
}

void Show(void* listener, const char* name, const linnet_tensor* tensor) {
  Listener& shown = *static_cast<Listener*>(listener);
  shown.With([&](nb::handle call) { call(ToText(name), ToPython(*tensor)); });
  if (shown.has_failed()) shown.cancel();
}

}  // namespace linnet::python
