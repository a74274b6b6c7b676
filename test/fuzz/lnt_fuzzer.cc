// Any bytes as a .lnt file: load, plan, run and train.
#include "fuzz/exercise.h"

void linnet::fuzz::Fuzz(Bytes input) {
  Dice dice(input);
  Exercise(input, dice);
}
