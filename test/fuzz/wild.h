// The numbers that the mutators try: mostly small, and otherwise at some edge.
#ifndef TEST_FUZZ_WILD_H_
#define TEST_FUZZ_WILD_H_

#include <vector>

#include "fuzz/fuzzer.h"

namespace linnet::fuzz {

using Numbers = std::vector<double>;

// It saturates.
int64_t IntegerOf(double number);

double DrawSize(Dice& dice);
double DrawValue(bool is_real, Dice& dice);
Numbers DrawValues(size_t count, bool is_real, Dice& dice);

// Inserts, removes, moves or changes one entry.
void ChangeList(Numbers& list, double fresh, Dice& dice);

// Changes one aligned number of any width. Nothing moves, so a FlatBuffer's offsets stay right.
void OverwriteNumber(std::span<uint8_t> bytes, Dice& dice);

}  // namespace linnet::fuzz

#endif  // TEST_FUZZ_WILD_H_
