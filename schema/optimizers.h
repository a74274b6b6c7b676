// The optimisers' names, as users write them.
#ifndef SCHEMA_OPTIMIZERS_H_
#define SCHEMA_OPTIMIZERS_H_

#include <array>
#include <string_view>

#include "schema/model_generated.h"

namespace linnet::schema {

// By Optimizer.
inline constexpr std::array<std::string_view, static_cast<size_t>(Optimizer::MAX) + 1> kOptimizerNames{
    "sgd", "momentum", "adam", "adamw", "rmsprop"};

}  // namespace linnet::schema

#endif  // SCHEMA_OPTIMIZERS_H_
