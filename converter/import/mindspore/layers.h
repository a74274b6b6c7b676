// What the importers of layers share with those of their gradients.
#ifndef CONVERTER_IMPORT_MINDSPORE_LAYERS_H_
#define CONVERTER_IMPORT_MINDSPORE_LAYERS_H_

#include "converter/import/mindspore/node.h"

namespace linnet::converter::ms {

// From the field `pad_mode`, the field that `strides` names, and the pads at the top, bottom, left and right.
Attributes WindowOf(const MsNode& node, std::string_view strides, const Integers& pads);

int64_t GroupsOf(const MsNode& node);

// With the dilations and the groups.
Attributes ConvWindowOf(const MsNode& node);

inline constexpr const char* kConvFields =
    "format kernel_size stride dilation pad_mode pad_list mode group in_channel out_channel activation_type";
inline constexpr const char* kConvTransposeFields =
    "format kernel_size stride dilation pad_mode pad pad_list mode group in_channel out_channel activation_type "
    "output_paddings";
inline constexpr const char* kFusedBatchNormFields = "epsilon=0.0001 momentum=0.9 mode";

}  // namespace linnet::converter::ms

#endif  // CONVERTER_IMPORT_MINDSPORE_LAYERS_H_
