// Rewrites that make a differentiated graph faster or smaller.
#ifndef CONVERTER_TRAINING_REMATERIALIZATION_H_
#define CONVERTER_TRAINING_REMATERIALIZATION_H_

#include "converter/ir/graph.h"

namespace linnet::converter {

// A sum of products over all but the channels, such as the gradient of a scale, takes one pass and stores no product.
void FuseChannelProducts(Graph& graph);

// Large results that are cheap to find again from what is kept anyway are not kept for the backward pass. The graph's
// first output is the loss. Nothing may merge duplicates afterwards.
void RecomputeCheapResults(Graph& graph);

}  // namespace linnet::converter

#endif  // CONVERTER_TRAINING_REMATERIALIZATION_H_
