// The operators of ai.onnx.ml on maps. Linnet has no such type: a sequence of maps is a matrix with labelled columns.
#include <nlohmann/json.hpp>

#include "converter/import/onnx/ml/scores.h"

namespace linnet::converter {
namespace {

Value ImportZipMap(OnnxNode& node) {
  const Value labels = ClassLabels(node, "classlabels_int64s"), scores = FeatureRows(node);
  Value matrix = ReshapeExactly(scores, {SizeOf(scores, 0), SizeOf(labels, 0)});
  const nlohmann::json keys = labels.dtype() == DataType_String ? nlohmann::json(node.Strings("classlabels_strings"))
                                                                : nlohmann::json(labels.integers());
  matrix->column_labels = keys.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  return matrix;
}

constexpr const char* kNoMaps = "Linnet takes no maps as inputs: cut the model at this node's output with --inputs";

const Importers kMapsImporters{
    "ai.onnx.ml",
    {
        {"CastMap", kNoMaps},
        {"DictVectorizer", kNoMaps},
        {"ZipMap", ImportZipMap,
         "Python gets a list of dictionaries. Elsewhere it is a matrix, and the metadata entry "
         "`linnet.labels.<output>` lists the labels of its columns, as JSON."},
    }};

}  // namespace
}  // namespace linnet::converter
