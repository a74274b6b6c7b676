// What quantisation did to each layer, for a terminal and as a page.
#ifndef TOOLS_CLI_REPORT_H_
#define TOOLS_CLI_REPORT_H_

#include "converter/converter.h"

namespace linnet::tools {

void PrintReport(const converter::Report& report);

// One HTML file, with no scripts and no links.
std::string ReportPage(const std::string& model, const std::string& mode, const converter::Report& report);

}  // namespace linnet::tools

#endif  // TOOLS_CLI_REPORT_H_
