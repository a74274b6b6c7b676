#include "converter/check/inputs.h"

#include <random>

#include "converter/import/common/given.h"
#include "nnacl/ops/common/number.h"

namespace linnet::converter {

struct InputGuesses::Guess {
  int64_t batch, length;
  // Whether only a last axis has that length, as sound has, and other sizes are 1.
  bool only_last = false;
  // Whether floats are positive and integers are all 1. Otherwise floats have signs, and integers are 0 or 1.
  bool tame = false;
  // Whether what is shaped like a decoder's cache is empty, whatever its axes are called.
  bool empty_cache = false;
};

namespace {

constexpr int64_t kMaxElements = int64_t{1} << 26;
// A guess that makes an input this much larger than its fixed sizes has taken channels or heads for lengths.
constexpr int64_t kMaxGuessedFactor = int64_t{1} << 17;

bool Mentions(const std::string& symbol, std::string_view word) { return symbol.find(word) != std::string::npos; }

// [batch, heads, length, depth]
bool IsLikeCache(const Sizes& shape) { return shape.size() == 4 && shape[1].is_static() && shape[3].is_static(); }

Array MakeUp(DataType dtype, const Integers& shape, bool tame, std::minstd_rand& random) {
  Array array = Array::Allocate(dtype, shape);
  const int64_t count = array.tensor.count();
  std::uniform_real_distribution<double> reals(tame ? 0.1 : -1, 1);
  for (int64_t i = 0; i < count; ++i) {
    if (dtype == DataType_String) {
      array.tensor.data<NnaclString>()[i] = {"1", 1};
    } else if (IsFloat(dtype)) {
      nnacl::StoreNumber(array.tensor, i, reals(random));
    } else if (dtype == DataType_UInt8 && !tame) {
      array.tensor.data<uint8_t>()[i] = random();
    } else {
      // The first of a row is 1, so that a mask never hides everything.
      const bool one = tame || shape.empty() || i % shape.back() == 0 || random() % 4 != 0;
      nnacl::StoreNumber(array.tensor, i, int64_t{one});
    }
  }
  return array;
}

}  // namespace

InputGuesses::InputGuesses(const std::vector<Port>& ports, const NamedTensors& given) : ports_(ports) {
  for (const auto& [name, tensor] : given) {
    const auto port = std::ranges::find(ports, name, &Port::name);
    if (port == ports.end()) {
      std::vector<std::string_view> names(ports.size());
      std::ranges::transform(ports, names.begin(), &Port::name);
      BadOption("the model has no input ", Quoted(name), " to check it with; its inputs are ", QuotedList(names));
    }
    given_[name] = Samples({GivenValue(tensor, *port)})[0];
  }
  for (const Port& port : ports) {
    if (port.default_value) given_.emplace(port.name, Samples({port.default_value})[0]);
  }
}

std::optional<std::vector<Integers>> InputGuesses::Shapes(const Guess& guess) const {
  std::map<std::string, int64_t> named;
  for (const Port& port : ports_) {
    const auto given = given_.find(port.name);
    for (int axis = 0; given != given_.end() && axis < std::min<int>(port.symbols.size(), given->second.tensor.rank());
         ++axis) {
      named.emplace(port.symbols[axis], given->second.tensor.dim(axis));
    }
  }
  std::vector<Integers> shapes;
  for (const Port& port : ports_) {
    Integers& shape = shapes.emplace_back();
    if (given_.contains(port.name)) continue;
    if (!port.type.shape) return std::nullopt;
    const Sizes& declared = *port.type.shape;
    double guessed_factor = 1;
    for (size_t axis = 0; axis < declared.size(); ++axis) {
      const std::string symbol = axis < port.symbols.size() ? port.symbols[axis] : "";
      int64_t size = guess.only_last && axis + 1 < declared.size() ? 1 : guess.length;
      if ((axis == 0 && declared.size() > 1) || Mentions(symbol, "batch")) size = guess.batch;
      // With an empty cache, a decoder's total length is that of its new tokens.
      if (Mentions(symbol, "past") && !Mentions(symbol, "+")) size = 0;
      if (guess.empty_cache && axis == 2 && IsLikeCache(declared)) size = 0;
      if (!declared[axis].is_static() && !symbol.empty() && symbol != "?")
        size = named.emplace(symbol, size).first->second;
      shape.push_back(declared[axis].is_static() ? declared[axis].value() : size);
      if (!declared[axis].is_static()) guessed_factor *= size;
    }
    if (port.type.dtype == DataType_Handle) shape = {0};
    if (guessed_factor > kMaxGuessedFactor || !nnacl::IsValidShape(shape) ||
        nnacl::MakeTensor(port.type.dtype, shape).count() > kMaxElements)
      return std::nullopt;
  }
  return shapes;
}

std::optional<Arrays> InputGuesses::Next() {
  // A batch of 2 shows faults that 1 hides. Images are often halved five times, or flattened at 224.
  // Lines of text are 48 high, and Whisper takes 3,000 frames.
  constexpr Guess kGuesses[] = {{2, 32},
                                {1, 32, false, true},
                                {2, 32, false, true, true},
                                {1, 48},
                                {1, 224},
                                {1, 512, true},
                                {1, 256, true},
                                {1, 3000, true},
                                {1, 16000, true},
                                {1, 1, false, true}};
  while (next_guess_ < std::size(kGuesses)) {
    const Guess& guess = kGuesses[next_guess_++];
    const std::optional<std::vector<Integers>> shapes = Shapes(guess);
    if (!shapes) continue;
    const std::pair key(*shapes, guess.tame && !all_given());
    if (std::ranges::count(tried_, key) > 0) continue;
    tried_.push_back(key);
    std::minstd_rand random;
    Arrays inputs;
    for (size_t i = 0; i < ports_.size(); ++i) {
      const auto given = given_.find(ports_[i].name);
      inputs.push_back(given != given_.end() ? given->second
                                             : MakeUp(ports_[i].type.dtype, (*shapes)[i], guess.tame, random));
    }
    return inputs;
  }
  return std::nullopt;
}

}  // namespace linnet::converter
