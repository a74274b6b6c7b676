// Chooses the layers that run in strips, as nnacl/drivers/strips.h describes them.
#include "converter/emit/standalone/memory.h"
#include "converter/emit/standalone/text.h"

namespace linnet::standalone {
namespace {

// Each has a frame on the stack.
constexpr int kMaxStages = 12;

// The bytes that a buffer needs between two stages. Where their rows differ, the writer's may reach out at both ends.
size_t CapacityBetween(const RowWindow& writer, const RowWindow& reader) {
  const int64_t needed = ((reader.band_rows - 1) * reader.stride + reader.extent) * reader.input_row_bytes;
  const int64_t spare = reader.input_row_bytes % writer.row_bytes == 0 ? 0 : 2 * writer.row_bytes;
  return std::min(needed + spare, writer.rows * writer.row_bytes);
}

// Some neighbouring calls as one.
struct Group {
  int first, last;
  size_t bytes_in_use;
  std::optional<Overlap> overlap;
};

class StripSearch {
 public:
  explicit StripSearch(Program& program)
      : program_(program),
        calls_(program.calls),
        lifetimes_(LifetimesOf(program)),
        in_use_(BytesInUse(program)),
        mentions_(program.buffers.size()) {
    for (const Call& call : calls_) {
      for (const Place& place : call.operands) {
        if (place.buffer != Place::kNone) ++mentions_[place.buffer];
      }
    }
  }

  void Run() {
    // For each call, the groups that end with it.
    std::vector<std::vector<Group>> groups(calls_.size());
    std::vector<size_t> lowest_peaks(calls_.size() + 1, SIZE_MAX);
    lowest_peaks[0] = 0;
    for (int last = 0; last < std::ssize(calls_); ++last) {
      for (int first = last; first == last || (first >= 0 && last - first < kMaxStages && Feeds(first, last));
           --first) {
        const Group& group = groups[last].emplace_back(GroupOf(first, last));
        lowest_peaks[last + 1] = std::min(lowest_peaks[last + 1], std::max(lowest_peaks[first], group.bytes_in_use));
      }
    }
    // Strips cost time, so no more calls go into them than that peak needs.
    std::vector<int> fewest(calls_.size() + 1, INT32_MAX / 2);
    std::vector<const Group*> chosen(calls_.size());
    fewest[0] = 0;
    for (int last = 0; last < std::ssize(calls_); ++last) {
      for (const Group& group : groups[last]) {
        const int count = fewest[group.first] + last - group.first;
        if (group.bytes_in_use > lowest_peaks.back() || count >= fewest[last + 1]) continue;
        fewest[last + 1] = count;
        chosen[last] = &group;
      }
    }
    std::vector<Call> merged;
    for (auto last = std::ssize(calls_) - 1; last >= 0; last = chosen[last]->first - 1)
      merged.push_back(Merge(*chosen[last]));
    calls_.assign(merged.rbegin(), merged.rend());
  }

 private:
  const RowWindow& RowsOf(int call) const { return *calls_[call].rows; }
  int InputOf(int call) const { return calls_[call].operands[RowsOf(call).x].buffer; }
  int OutputOf(int call) const { return calls_[call].operands[RowsOf(call).y].buffer; }
  size_t SizeOf(int buffer) const { return program_.buffers[buffer].size; }
  bool IsInArena(int buffer) const { return program_.buffers[buffer].kind == Buffer::Kind::kArena; }
  bool ReadsWholeBuffer(int call) const {
    return std::cmp_equal(SizeOf(InputOf(call)), RowsOf(call).input_rows * RowsOf(call).input_row_bytes);
  }
  int64_t Mentions(int call, int buffer) const {
    return std::ranges::count(calls_[call].operands, buffer, &Place::buffer);
  }

  // Whether `first` can join the stages after it. It must not read what the last one writes over.
  bool Feeds(int first, int last) const {
    if (!calls_[first].rows || !calls_[first + 1].rows) return false;
    const int between = OutputOf(first);
    return between == InputOf(first + 1) && IsInArena(between) && mentions_[between] == 2 &&
           ReadsWholeBuffer(first + 1) && Mentions(first, OutputOf(last)) == 0;
  }

  // How far the end of a band of the output can be ahead of the first byte of the input that is still needed.
  size_t LeadOf(int first, int last) const {
    const RowWindow& output = RowsOf(last);
    int64_t lead = 0;
    for (int64_t row = 0; row < output.rows; row += output.band_rows) {
      int64_t byte = row * output.row_bytes;
      for (int call = last; call >= first; --call) {
        const RowWindow& window = RowsOf(call);
        byte = std::clamp<int64_t>(byte / window.row_bytes * window.stride - window.pad, 0, window.input_rows) *
               window.input_row_bytes;
      }
      lead = std::max(lead, std::min(row + output.band_rows, output.rows) * output.row_bytes - byte);
    }
    return lead;
  }

  Group GroupOf(int first, int last) const {
    Group group{first, last, in_use_[first]};
    if (!calls_[first].rows) return group;
    const int input = InputOf(first), output = OutputOf(last);
    const bool makes_output = IsInArena(output) && lifetimes_[output].first == last;
    size_t scratch = calls_[first].scratch_size;
    int64_t reads = Mentions(first, input);
    if (first < last) group.bytes_in_use += (makes_output ? SizeOf(output) : 0) - SizeOf(OutputOf(first));
    for (int call = first + 1; call <= last; ++call) {
      group.bytes_in_use += CapacityBetween(RowsOf(call - 1), RowsOf(call));
      scratch = std::max(scratch, calls_[call].scratch_size);
      reads += Mentions(call, input);
    }
    group.bytes_in_use += scratch - calls_[first].scratch_size;
    if (makes_output && IsInArena(input) && lifetimes_[input].last == first && reads == 1 && ReadsWholeBuffer(first)) {
      const size_t lead = std::min(LeadOf(first, last), SizeOf(output));
      group.overlap = {output, input, lead};
      group.bytes_in_use -= std::min(SizeOf(output) - lead, SizeOf(input));
    }
    return group;
  }

  Call Merge(const Group& group) {
    Call merged = group.first == group.last ? calls_[group.first] : Call();
    merged.overlap = group.overlap;
    if (group.first == group.last) return merged;
    std::vector<std::string> stages;
    for (int index = group.first; index <= group.last; ++index) {
      const Call& call = calls_[index];
      const RowWindow& rows = RowsOf(index);
      const auto start = std::ssize(merged.operands);
      const size_t capacity =
          index == group.last ? 0 : program_.buffers[OutputOf(index)].size = CapacityBetween(rows, RowsOf(index + 1));
      stages.push_back(StrCat(
          "{.run = RowsOf<", call.driver_type, ">, .driver = &", call.driver, ", .window = {.first_operand = ", start,
          ", .x = ", start + rows.x, ", .y = ", start + rows.y, ", .extent = ", rows.extent,
          ", .stride = ", rows.stride, ", .pad = ", rows.pad, ", .input_rows = ", rows.input_rows,
          ", .input_row_bytes = ", rows.input_row_bytes, ", .rows = ", rows.rows, ", .row_bytes = ", rows.row_bytes,
          ", .band_rows = ", rows.band_rows, ", .capacity = ", capacity, "}}"));
      merged.operands.insert(merged.operands.end(), call.operands.begin(), call.operands.end());
      merged.writes.insert(call.writes.begin(), call.writes.end());
      merged.labels.insert(merged.labels.end(), call.labels.begin(), call.labels.end());
      merged.scratch_size = std::max(merged.scratch_size, call.scratch_size);
    }
    program_.headers.insert("nnacl/standalone/strips.h");
    merged.statement =
        StrCat("RunInStrips(", program_.declarations.Add("Stage[]", "Stages", StrCat("{", Joined(stages), "}")),
               ", {$*}, $s);");
    return merged;
  }

  Program& program_;
  std::vector<Call>& calls_;
  const std::vector<Span> lifetimes_;
  const std::vector<size_t> in_use_;
  // Of each buffer, among all operands.
  std::vector<int> mentions_;
};

}  // namespace

void UseStripsAndOverlaps(Program& program) { StripSearch(program).Run(); }

}  // namespace linnet::standalone
