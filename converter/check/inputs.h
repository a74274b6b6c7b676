// Makes up inputs for the check.
#ifndef CONVERTER_CHECK_INPUTS_H_
#define CONVERTER_CHECK_INPUTS_H_

#include "converter/ir/invocation.h"
#include "converter/ir/model.h"
#include "converter/options.h"

namespace linnet::converter {

// A file does not say which sizes and numbers its model accepts, so there are several guesses, the likeliest first.
class InputGuesses {
 public:
  // Fails if a given tensor does not fit the model.
  InputGuesses(const std::vector<Port>& ports, const NamedTensors& given);

  bool all_given() const { return given_.size() == ports_.size(); }
  // Empty after the last guess, and if an input is too large or has an unknown rank.
  std::optional<Arrays> Next();

 private:
  struct Guess;

  std::optional<std::vector<Integers>> Shapes(const Guess& guess) const;

  const std::vector<Port>& ports_;
  std::map<std::string, Array> given_;
  size_t next_guess_ = 0;
  std::vector<std::pair<std::vector<Integers>, bool>> tried_;
};

}  // namespace linnet::converter

#endif  // CONVERTER_CHECK_INPUTS_H_
