// Rules of Fourier transforms and audio features.

#include "converter/rules/common.h"

namespace linnet::converter {
namespace {

const RuleTable kSignalFamilyRules{
    {{PrimType_Dft}, {.shapes = OfInputRankPlus<0>}},
    {{PrimType_AudioSpectrogram, PrimType_Mfcc}, {.shapes = OfRanks<3>}},
};

}  // namespace
}  // namespace linnet::converter
