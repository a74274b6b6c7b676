// What the predictors of ai.onnx.ml share: their input, their labels, and what they do to their scores.
#ifndef CONVERTER_IMPORT_ONNX_ML_SCORES_H_
#define CONVERTER_IMPORT_ONNX_ML_SCORES_H_

#include "converter/import/onnx/importer.h"

namespace linnet::converter {

// With the numbers of TreeEnsemble's attribute.
enum class PostTransform { kNone, kSoftmax, kLogistic, kSoftmaxZero, kProbit };

PostTransform ReadPostTransform(OnnxNode& node);

// Transforms [rows, classes], in the type of the scores.
Value Transformed(const Value& scores, PostTransform transform);

// The first input as [rows, features], in float32 unless it is float64. A vector is one row.
Value FeatureRows(const OnnxNode& node);

// The strings in classlabels_strings, or else the numbers in the attribute `numbers`.
Value ClassLabels(OnnxNode& node, const char* numbers);

// The label of the first largest score in each row.
Value BestLabels(const Value& labels, const Value& scores);

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_ML_SCORES_H_
