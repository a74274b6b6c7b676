// Comes before the sources of operators in standalone code, which has no registry and no messages: their declarations
// stay, and are found by name.
#ifndef NNACL_STANDALONE_OPERATORS_H_
#define NNACL_STANDALONE_OPERATORS_H_

#include "nnacl/core/operator.h"

#undef NNACL_DECLARE_OPERATOR
#define NNACL_DECLARE_OPERATOR(name, rule, kernel, ...) \
  constexpr ::nnacl::Operator k##name##Operator { .type = PrimType_##name, .reference = kernel, __VA_ARGS__ }

namespace nnacl {

inline void AppendMessage(char* /*message*/, std::string_view /*format*/,
                          std::initializer_list<Printable> /*arguments*/) {}
inline void AppendDeclaration(char* /*message*/, const Operator& /*op*/) {}

}  // namespace nnacl

#endif  // NNACL_STANDALONE_OPERATORS_H_
