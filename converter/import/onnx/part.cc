#include "converter/import/onnx/part.h"

#include "converter/import/onnx/tensors.h"

namespace linnet::converter {

OnnxPart::OnnxPart(const std::string& path, const Options& options, Report& report)
    : path_(path), file_(path), state_(file_, options), report_(report) {
  const Names stored = InitializerNames(graph());
  const NameSet initializers(stored.begin(), stored.end());
  InFile(path_, [&] {
    for (const onnx::ValueInfoProto& input : graph().input()) {
      if (!initializers.contains(input.name()))
        inputs_.push_back({input.name(), ReadType(input.type()), ReadSymbols(input.type())});
    }
    report.source_nodes += Survey(ScheduleOf({}, NamesOf(graph().output())), state_.library, state_.scheduler);
  });
}

bool OnnxPart::HasOutput(std::string_view name) const {
  return std::ranges::count(NamesOf(graph().output()), name) > 0;
}

Schedule OnnxPart::ScheduleOf(const Names& given, const Names& outputs) {
  NameSet known(given.begin(), given.end());
  for (const std::string_view name : InitializerNames(graph())) known.insert(name);
  return state_.scheduler.Make(graph().node(), known, outputs);
}

std::optional<std::vector<const onnx::NodeProto*>> OnnxPart::NodesBetween(const Names& given, const Names& outputs) {
  Schedule schedule = InFile(path_, [&] { return ScheduleOf(given, outputs); });
  return schedule.captures.empty() ? std::optional(std::move(schedule.nodes)) : std::nullopt;
}

Values OnnxPart::Import(const Given& given, const Names& outputs) {
  return InFile(path_, [&] {
    Scope scope(state_, graph());
    Names names;
    for (const auto& [name, value] : given) scope.Bind(names.emplace_back(name), value);
    const Schedule schedule = ScheduleOf(names, outputs);
    schedule.CheckClosed();
    scope.Import(schedule);
    Values results;
    for (const std::string_view name : outputs) results.push_back(state_.high_rank.Ordinary(scope.Find(name)));
    std::ranges::move(std::exchange(state_.notes, {}), std::back_inserter(report_.notes));
    return results;
  });
}

}  // namespace linnet::converter
