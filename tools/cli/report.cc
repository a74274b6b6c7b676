#include "cli/report.h"

#include <cmath>
#include <cstdio>
#include <filesystem>

#include "common/text.h"

namespace linnet::tools {
namespace {

using converter::LayerReport;

constexpr std::string_view kAlignment = "lllrrrrrl";

std::string Milliseconds(double seconds) { return Printf("%.3f", 1e3 * seconds); }

std::vector<Row> TableOf(const converter::QuantizationReport& report) {
  std::vector<Row> rows{{"layer", "operator", "format", "error", "size before", "after", "ms before", "after", "note"}};
  for (const LayerReport& layer : report.layers) {
    const auto time = [&](double seconds) { return report.error ? Milliseconds(seconds) : "-"; };
    rows.push_back({Visible(layer.name), Visible(layer.op), layer.format,
                    layer.error ? Printf("%.4f", *layer.error) : "-", BytesText(layer.bytes_before),
                    BytesText(layer.bytes_after), time(layer.seconds_before), time(layer.seconds_after), layer.note});
  }
  return rows;
}

std::vector<std::string> SummaryOf(const converter::Report& report) {
  const converter::QuantizationReport& result = report.quantization;
  if (!result.error) return {};
  return {StrCat("Error of the outputs: ", Printf("%.3g", *result.error),
                 " (relative L2, or the share of labels that change), on ",
                 result.samples == 0 ? "made-up inputs, which say little"
                                     : StrCat(result.samples, " calibration sample(s)"),
                 "."),
          StrCat("Size: ", BytesText(result.bytes_before), " before, ", BytesText(report.file_size), " after."),
          StrCat("Time: ", Milliseconds(result.seconds_before), " ms before, ", Milliseconds(result.seconds_after),
                 " ms after, on one thread (", result.isa, ").")};
}

std::string Escaped(std::string_view text) {
  std::string html;
  for (const char letter : text) {
    const bool is_markup = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    html += is_markup ? Printf("&#%d;", letter) : std::string(1, letter);
  }
  return html;
}

struct Series {
  const char* colour;
  double (*value)(const LayerReport&);
};

// A bar for each layer and series, in the order of the model.
std::string Plot(const char* title, std::span<const LayerReport> layers, std::initializer_list<Series> all) {
  constexpr double kLeft = 56, kWidth = 900, kTop = 10, kHeight = 150;
  double top = 0;
  for (const LayerReport& layer : layers) {
    for (const Series& series : all)
      top = std::isfinite(series.value(layer)) ? std::max(top, series.value(layer)) : top;
  }
  std::string svg = StrCat("<h2>", title, "</h2>\n",
                           Printf(R"(<svg viewBox="0 0 %g %g" role="img">)", kLeft + kWidth, kHeight + 2 * kTop));
  for (const double share : {0.0, 0.5, 1.0}) {
    const double y = kTop + kHeight * (1 - share);
    svg += Printf(R"(<path d="M%g %gh%g"/><text x="%g" y="%g">%.2g</text>)", kLeft, y, kWidth, kLeft - 6, y + 4,
                  top * share);
  }
  const double pitch = kWidth / static_cast<double>(layers.size()),
               width = 0.8 * pitch / static_cast<double>(all.size());
  for (size_t i = 0; i < layers.size(); ++i) {
    double x = kLeft + pitch * static_cast<double>(i);
    for (const Series& series : all) {
      const double value = series.value(layers[i]), height = top > 0 ? kHeight * std::min(value / top, 1.0) : 0;
      svg += StrCat(Printf("\n<rect x=\"%.2f\" y=\"%.1f\" width=\"%.2f\" height=\"%.1f\" fill=\"%s\"><title>", x,
                           kTop + kHeight - height, width, height, series.colour),
                    Escaped(Visible(layers[i].name)), Printf(": %.3g</title></rect>", value));
      x += width;
    }
  }
  return svg + "</svg>\n";
}

constexpr const char* kHead = R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<style>
body { font: 15px system-ui, sans-serif; max-width: 64em; margin: 2em auto; padding: 0 1em; color: #222 }
h2 { font-size: 1.05em; margin: 1.6em 0 .3em }
table { border-collapse: collapse; width: 100%; font-size: .9em }
th, td { padding: .2em .6em; border-bottom: 1px solid #ddd; text-align: left }
td:first-child { overflow-wrap: anywhere }
.r { text-align: right; white-space: nowrap }
svg text { font-size: 11px; text-anchor: end }
svg path { stroke: #ddd }
</style>
)";

}  // namespace

void PrintReport(const converter::Report& report) {
  PrintTable(kAlignment, TableOf(report.quantization));
  std::puts("A layer's error is its own in the mode's usual format, on the float model's inputs to it.\n");
  for (const std::string& line : SummaryOf(report)) std::puts(line.c_str());
}

std::string ReportPage(const std::string& model, const std::string& mode, const converter::Report& report) {
  const std::string title = Escaped(StrCat(Visible(std::filesystem::path(model).filename().string()), " in ", mode));
  std::string page = StrCat(kHead, "<title>", title, "</title>\n<h1>", title, "</h1>\n<ul>\n");
  for (const auto& lines : {SummaryOf(report), report.notes}) {
    for (const std::string& line : lines) page += StrCat("<li>", Escaped(line), "</li>\n");
  }
  const std::vector<LayerReport>& layers = report.quantization.layers;
  page += "</ul>\n";
  page += Plot("Each layer's own error (relative L2), on the float model's inputs to it", layers,
               {{"#c2410c", [](const LayerReport& layer) { return layer.error.value_or(0); }}});
  page += Plot("Milliseconds before (grey) and after (blue)", layers,
               {{"#aaa", [](const LayerReport& layer) { return 1e3 * layer.seconds_before; }},
                {"#1d4ed8", [](const LayerReport& layer) { return 1e3 * layer.seconds_after; }}});
  page += "<h2>Layers</h2>\n<table>\n";
  const char* tag = "th";
  for (const Row& row : TableOf(report.quantization)) {
    page += "<tr>";
    for (size_t i = 0; i < row.size(); ++i)
      page += StrCat("<", tag, kAlignment[i] == 'r' ? " class=\"r\">" : ">", Escaped(row[i]), "</", tag, ">");
    page += "</tr>\n";
    tag = "td";
  }
  return page + "</table>\n</html>\n";
}

}  // namespace linnet::tools
