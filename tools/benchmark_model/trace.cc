#include "benchmark_model/profile.h"
#include "common/json.h"

namespace linnet::tools {

std::string TraceJson(const Session& session) {
  Json events = Json::array();
  for (size_t i = 0; i < session.profile_count(); ++i) {
    const linnet_profile_entry& call = session.profile(i);
    const Json details = {{"provider", call.provider},
                          {"kernel", call.kernel},
                          {"threads", call.threads},
                          {"flops", call.flops},
                          {"bytes", call.bytes}};
    // "X" is a complete event. Its times are in microseconds.
    events.push_back({{"name", *call.node != '\0' ? call.node : call.op},
                      {"cat", call.op},
                      {"ph", "X"},
                      {"ts", 1e6 * call.start_seconds},
                      {"dur", 1e6 * call.seconds},
                      {"pid", 1},
                      {"tid", 1},
                      {"args", details}});
  }
  return JsonText({{"traceEvents", std::move(events)}});
}

}  // namespace linnet::tools
