#include "benchmark_model/profile.h"

#include <cstdio>

#include "base/status.h"
#include "common/text.h"
#include "common/untuned.h"

namespace linnet::tools {
namespace {

void Accumulate(ProfileLine& sum, const ProfileLine& line) {
  sum.threads = std::max(sum.threads, line.threads);
  sum.calls += line.calls;
  sum.seconds += line.seconds;
  sum.flops += line.flops;
  sum.bytes += line.bytes;
}

ProfileLine Total(const std::vector<ProfileLine>& lines) {
  ProfileLine total{.kernel = "all"};
  for (const ProfileLine& line : lines) Accumulate(total, line);
  return total;
}

std::vector<ProfileLine> ByKernel(const std::vector<ProfileLine>& lines) {
  std::map<std::array<std::string, 3>, ProfileLine> sums;
  for (const ProfileLine& line : lines) {
    const ProfileLine empty{.op = line.op, .provider = line.provider, .kernel = line.kernel};
    Accumulate(sums.try_emplace({line.op, line.provider, line.kernel}, empty).first->second, line);
  }
  std::vector<ProfileLine> sorted;
  sorted.reserve(sums.size());
  for (const auto& [key, sum] : sums) sorted.push_back(sum);
  std::stable_sort(sorted.begin(), sorted.end(), [](const auto& a, const auto& b) { return a.seconds > b.seconds; });
  return sorted;
}

double Ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

struct Figures {
  Figures(const ProfileLine& line, double total_seconds, double peak)
      : ms(1e3 * line.seconds),
        percent_of_time(100 * Ratio(line.seconds, total_seconds)),
        gflops(Ratio(line.flops, line.seconds) / 1e9),
        gbytes(Ratio(line.bytes, line.seconds) / 1e9),
        percent_of_peak(100 * Ratio(1e9 * gflops, peak * line.threads)) {}

  double ms;
  double percent_of_time;
  double gflops;
  double gbytes;
  double percent_of_peak;
};

void PrintLines(const std::vector<ProfileLine>& lines, double total_seconds, double peak, const char* last_heading) {
  std::vector<Row> rows = {
      {"ms", "% time", "GFLOP/s", "% peak", "GB/s", "threads", "calls", "op", "provider", "kernel", last_heading}};
  for (const ProfileLine& line : lines) {
    const Figures figures(line, total_seconds, peak);
    rows.push_back({Printf("%.4f", figures.ms), Printf("%.1f", figures.percent_of_time), Printf("%.1f", figures.gflops),
                    Printf("%.0f", figures.percent_of_peak), Printf("%.1f", figures.gbytes), StrCat(line.threads),
                    Printf("%.0f", line.calls), line.op, line.provider, line.kernel, Visible(line.node)});
  }
  PrintTable("rrrrrrrllll", rows);
}

// A spreadsheet would run a cell that starts like a formula, quoted or not, so an apostrophe marks it as text.
std::string CsvText(std::string_view text) {
  std::string cell = text.find_first_of("=+-@\t\r\n") == 0 ? "\"'" : "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

}  // namespace

void Profile::Add(const Session& session) {
  std::map<size_t, ProfileLine> run;
  for (size_t i = 0; i < session.profile_count(); ++i) {
    const linnet_profile_entry& call = session.profile(i);
    const size_t place =
        places_.try_emplace({call.node, call.op, call.provider, call.kernel}, places_.size()).first->second;
    const ProfileLine line{call.node, call.op,      call.provider, call.kernel, call.threads,
                           1,         call.seconds, call.flops,    call.bytes};
    if (const auto [sum, is_new] = run.try_emplace(place, line); !is_new) Accumulate(sum->second, line);
  }
  series_.resize(places_.size());
  for (auto& [place, line] : run) {
    series_[place].seconds.Add(line.seconds);
    series_[place].line = std::move(line);
  }
}

std::vector<ProfileLine> Profile::Lines() const {
  std::vector<ProfileLine> lines;
  lines.reserve(series_.size());
  for (const Series& series : series_) lines.emplace_back(series.line).seconds = series.seconds.Percentile(50);
  return lines;
}

void PrintProfile(const std::vector<ProfileLine>& lines, double peak) {
  const ProfileLine total = Total(lines);
  std::printf("\nCalls in order, with their median times. One thread's measured peak is %.1f GFLOP/s.\n", peak / 1e9);
  PrintLines(lines, total.seconds, peak, "node");
  std::vector<ProfileLine> kernels = ByKernel(lines);
  kernels.push_back(total);
  std::printf("\nCalls by kernel:\n");
  PrintLines(kernels, total.seconds, peak, "");
  UntunedNodes untuned;
  for (const ProfileLine& line : lines) untuned.Add(line.node, line.op, line.provider, line.seconds);
  if (!untuned.Sorted().empty()) std::putchar('\n');
  untuned.Print();
}

std::string ProfileCsv(const std::vector<ProfileLine>& lines, double peak) {
  const double total_seconds = Total(lines).seconds;
  std::string csv = "node,op,provider,kernel,threads,calls,ms,percent_of_time,gflop_per_s,percent_of_peak,gb_per_s\r\n";
  for (const ProfileLine& line : lines) {
    const Figures figures(line, total_seconds, peak);
    for (const std::string& text : {line.node, line.op, line.provider, line.kernel}) csv += CsvText(text) + ',';
    csv += Printf("%d,%.0f,%.6f,%.3f,%.3f,%.3f,%.3f\r\n", line.threads, line.calls, figures.ms, figures.percent_of_time,
                  figures.gflops, figures.percent_of_peak, figures.gbytes);
  }
  return csv;
}

}  // namespace linnet::tools
