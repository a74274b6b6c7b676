// Valid files with wild shapes, attributes and data for every primitive. Each line of an input is a sketch.
#include <sstream>

#include "fuzz/sketch.h"

namespace linnet::fuzz {

void Fuzz(Bytes input) {
  std::istringstream lines{std::string(TextOf(input))};
  for (std::string line; std::getline(lines, line);) {
    if (line.empty() || line.starts_with('#')) continue;
    const Sketch sketch = ParseSketch(line);
    Require(!sketch.empty(), "this is a sketch: " + line);
    Dice dice(as_bytes(std::span(line)));
    RunSketch(sketch, {"reference", "native", "xnnpack"}, dice);
  }
}

extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t capacity, unsigned seed) {
  Dice dice(seed);
  Sketch sketch = ParseSketch({data, size});
  do {
    Mutate(sketch, dice);
  } while (dice.OneIn(3));
  const std::string line = PrintSketch(sketch);
  return line.size() <= capacity ? line.copy(data, capacity) : size;
}

}  // namespace linnet::fuzz
