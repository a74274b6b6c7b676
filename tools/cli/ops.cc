// linnet ops
#include <cstdio>

#include "cli/commands.h"
#include "common/json.h"

namespace linnet::tools {
namespace {

using converter::Primitive;

std::string Joined(const Words& words) {
  std::string text;
  for (const std::string& word : words) text += StrCat(text.empty() ? "" : " ", word);
  return text;
}

Json ToJson(const Primitive& primitive) {
  Json kernels = Json::array();
  for (const auto& [provider, dtype, format] : primitive.kernels)
    kernels.push_back({{"provider", provider}, {"dtype", dtype}, {"format", format}});
  return {{"name", primitive.name},      {"number", primitive.number},         {"shape_rule", primitive.shape_rule},
          {"kernels", kernels},          {"lowered_to", primitive.lowered_to}, {"dtypes", primitive.dtypes},
          {"widened", primitive.widened}};
}

// A row for each provider and format, and one for a lowering or for what is widened.
void AddRows(const Primitive& primitive, std::vector<Row>& rows) {
  const size_t first = rows.size();
  for (const auto& [provider, dtype, format] : primitive.kernels) {
    if (rows.size() == first || rows.back()[2] != provider || rows.back()[3] != format)
      rows.push_back({"", "", provider, format, ""});
    rows.back()[4] += StrCat(rows.back()[4].empty() ? "" : " ", dtype);
  }
  if (!primitive.lowered_to.empty()) {
    rows.push_back({"", "", "lowered", "", StrCat(Joined(primitive.dtypes), ", onto ", Joined(primitive.lowered_to))});
  } else if (!primitive.widened.empty()) {
    rows.push_back({"", "", "widened", "", Joined(primitive.widened)});
  }
  if (rows.size() == first) rows.push_back({"", "", "none", "", ""});
  rows[first][0] = StrCat(primitive.number);
  rows[first][1] = primitive.name;
}

}  // namespace

void OpsCommand(bool as_json) {
  Json list = Json::array();
  std::vector<Row> rows{{"number", "primitive", "runs on", "format", "types"}};
  for (const Primitive& primitive : converter::Primitives()) {
    list.push_back(ToJson(primitive));
    AddRows(primitive, rows);
  }
  if (as_json) {
    std::puts(JsonText(list, 2).c_str());
  } else {
    PrintTable("rllll", rows);
  }
}

}  // namespace linnet::tools
