// What LSTM shares with the forms of it that store their weights in another way.
#ifndef CONVERTER_IMPORT_ONNX_OPS_RECURRENT_H_
#define CONVERTER_IMPORT_ONNX_OPS_RECURRENT_H_

#include "converter/import/onnx/importer.h"

namespace linnet::converter {

// Of one direction of a layer.
struct RecurrentWeights {
  // Multiplies the input by W, and adds a bias, which may be left out.
  std::function<Value(const Value& x, const Value& bias)> project;
  // [gates * hidden, hidden]
  Value r;
};

using WeightsOfDirection = std::function<RecurrentWeights(int direction)>;

// An LSTM of the node's attributes and inputs, but for W and R, of which it only checks the number of directions.
Values LstmWithWeights(OnnxNode& node, const WeightsOfDirection& weights);

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_OPS_RECURRENT_H_
