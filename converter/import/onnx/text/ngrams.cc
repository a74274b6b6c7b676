// TfIdfVectorizer. Its n-grams become a trie, which all positions of the input walk down together, a lookup a level.
#include <map>

#include "converter/import/onnx/importer.h"
#include "converter/import/onnx/text/lookup.h"
#include "converter/ir/operands.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/tensor/scatter.h"

namespace linnet::converter {
namespace {

// Each skip at each level of the trie takes a few nodes.
constexpr int64_t kMaxLookups = 4096;

// A lookup that fails gives 0, so that is the number of no token, and of no state.
constexpr int64_t kRoot = 1;

struct Trie {
  // `tokens` numbers the entries of the pool, from 1 to below `radix`.
  Trie(OnnxNode& node, const Integers& tokens, int64_t radix) : radix(radix) {
    const Integers places = node.Ints("ngram_indexes");
    if (places.empty() || std::ranges::min(places) < 0 || std::ranges::max(places) >= nnacl::kMaxElements) {
      Fail("ngram_indexes is empty, or holds an index that is out of range");
    }
    width = std::ranges::max(places) + 1;
    columns.assign(kRoot + 1, width);
    Integers starts = node.Ints("ngram_counts");
    starts.push_back(std::ssize(tokens));
    size_t count = 0;
    for (int64_t length = 1; length < std::ssize(starts); ++length) {
      const int64_t first = starts[length - 1], last = starts[length];
      if (first < 0 || last < first || last > std::ssize(tokens) || (last - first) % length != 0) {
        Fail("ngram_counts does not cut the pool into n-grams");
      }
      for (int64_t start = first; start < last; start += length) {
        if (count == places.size()) Fail("the pool has more n-grams than ngram_indexes has entries");
        Add(std::span(tokens).subspan(start, length), places[count++]);
      }
    }
  }

  void Add(std::span<const int64_t> ngram, int64_t column) {
    int64_t state = kRoot;
    for (const int64_t token : ngram) {
      const auto [edge, is_new] = edges.try_emplace(state * radix + token, std::ssize(columns));
      if (is_new) columns.push_back(width);
      state = edge->second;
    }
    columns[state] = column;
    depth = std::ssize(ngram);
  }

  int64_t radix, width = 0, depth = 0;
  // From state * radix + token to the next state.
  std::map<int64_t, int64_t> edges;
  // Where each state is counted. One column past the result takes those that are no n-gram.
  Integers columns;
};

// The column of every n-gram in each row of `tokens`.
Value FindNgrams(OnnxNode& node, const Trie& trie, const Value& tokens) {
  const int64_t shortest = node.Int("min_gram_length"), skips = node.Int("max_skip_count");
  if (shortest < 1 || shortest > node.Int("max_gram_length") || skips < 0)
    Fail("its lengths or skips are out of range");
  const int64_t longest = std::min(node.Int("max_gram_length"), trie.depth);
  if (longest > 1 && skips >= kMaxLookups / longest) Unsupported("max_skip_count times the n-gram length is too large");
  Integers keys, targets;
  for (const auto& [key, target] : trie.edges) {
    keys.push_back(key);
    targets.push_back(target);
  }
  const Value edge_keys = Constant(keys), edge_targets = Constant(targets);
  const auto follow = [&](const Value& states, const Value& next) {
    return Emit(PrimType_HashtableLookup, {states * trie.radix + next, edge_keys, edge_targets});
  };
  const Value unigrams = follow(kRoot, tokens);
  Values found{shortest == 1 ? unigrams : Slice(unigrams, {0}, {0}, {-1})};
  for (int64_t distance = 1; longest > 1 && distance <= skips + 1; ++distance) {
    Value states = unigrams;
    for (int64_t length = 2; length <= longest; ++length) {
      states =
          follow(Slice(states, {0}, {-distance}, {-1}), Slice(tokens, {(length - 1) * distance}, {INT64_MAX}, {-1}));
      if (length >= shortest) found.push_back(states);
    }
  }
  return Gather(Constant(trie.columns), Concat(found, -1));
}

Value ImportTfIdfVectorizer(OnnxNode& node) {
  const bool is_text = node.Has("pool_strings");
  const Value pool = is_text ? Constant(node.Strings("pool_strings")) : Constant(node.Ints("pool_int64s"));
  const Value numbers = EmitMany(PrimType_Unique, {pool}, {}, 3)[1] + 1;
  const Trie trie(node, numbers.integers(), pool.tensor().count() + 1);
  const Value x = is_text ? node.input(0) : Cast(node.input(0), DataType_Int64);
  const Value columns = FindNgrams(node, trie, Lookup(x, pool, numbers));
  const Value tallies = Emit(PrimType_ScatterElements,
                             {Expand(Zero(DataType_Float32), {ShapeOf(x, 0, -1), trie.width + 1}), columns,
                              Expand(Scalar(DataType_Float32, 1), ShapeOf(columns))},
                             {{nnacl::kAxis, -1}, {nnacl::kScatterMode, nnacl::ScatterMode::kAdd}});
  Value counts = Slice(tallies, {0}, {trie.width}, {-1});

  enum class Mode { kTf, kIdf, kTfIdf };
  const auto mode = node.Choice<Mode>("mode", "TF IDF TFIDF");
  const std::vector<float> weights = node.Floats("weights");
  if (mode == Mode::kIdf) counts = Min(counts, 1);
  return mode == Mode::kTf || weights.empty() ? counts : counts * Constant(weights);
}

const Importers kNgramsImporters{
    "", {{"TfIdfVectorizer", ImportTfIdfVectorizer, "`weights` is in the order of the result, as in ONNX Runtime."}}};

}  // namespace
}  // namespace linnet::converter
