// Makes and describes the inputs and the outputs of a model.
#ifndef CONVERTER_IMPORT_COMMON_PORTS_H_
#define CONVERTER_IMPORT_COMMON_PORTS_H_

#include "converter/ir/model.h"
#include "converter/options.h"

namespace linnet::converter {

// Adds an input that any size may be given to, as in TFLite and MindSpore Lite, unless the options make it a constant.
// `declared` has -1 for an open size. The port has its name and its element type.
Value AddResizableInput(Port port, const Integers& declared, const Options& options, Model& model);

template <typename Entry>
void RenameKey(std::map<std::string, Entry>& entries, const std::string& from, const std::string& to) {
  auto entry = entries.extract(from);
  if (entry && !entries.emplace(to, std::move(entry.mapped())).second)
    BadOption(Quoted(to), " is given twice: also as ", Quoted(from));
}

// Puts names in the place of aliases, in the options that the stages after the import read.
void ResolveAliases(const Interface& interface, Options& options);

// Gives integer ports that have no scale yet that of the Dequantize which alone reads them, or the Quantize that makes
// them.
void DescribeQuantizedPorts(Model& model);

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_COMMON_PORTS_H_
