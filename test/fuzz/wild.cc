#include "fuzz/wild.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "nnacl/ops/common/number.h"

namespace linnet::fuzz {
namespace {

// Around the widths of vectors and tiles, and the limits of the integer types.
constexpr double kSizes[]{0, 0, 5, 6, 7, 8, 9, 12, 15, 16, 17, 24, 31, 32, 33, 48, 64, 65, 128, 256, 257, 1000, 4097};
constexpr double kLimits[]{0x1p16, 0x1p24, 0x1p30, 0x1p31 - 1, 0x1p31, 0x1p32 - 1, 0x1p32,
                           0x1p40, 0x1p47, 0x1p48, 0x1p61,     0x1p62, 0x1p63};
constexpr double kReals[]{0.5, 0.01, 0.25, 0.999, 1.5, 1e-9, 1e-44, 1e10, 3e38, 1e300, INFINITY, NAN};

template <typename T>
void Overwrite(std::span<uint8_t> bytes, bool nudges, Dice& dice) {
  uint8_t* place = &bytes[dice.Below(bytes.size() / sizeof(T)) * sizeof(T)];
  T number{};
  std::memcpy(&number, place, sizeof(T));
  const double wild = DrawValue(std::is_floating_point_v<T>, dice);
  if constexpr (std::is_integral_v<T>) {
    number = static_cast<T>(nudges ? number + dice.Below(9) - 4 : static_cast<uint64_t>(IntegerOf(wild)));
  } else {
    number = static_cast<T>(wild);
  }
  std::memcpy(place, &number, sizeof(T));
}

}  // namespace

int64_t IntegerOf(double number) {
  int64_t integer = 0;
  nnacl::Tensor tensor = nnacl::MakeTensor(DataType_Int64, {}, &integer);
  nnacl::StoreNumber(tensor, 0, number);
  return integer;
}

double DrawSize(Dice& dice) {
  if (dice.OneIn(32)) return dice.Among(kLimits);
  return dice.OneIn(5) ? dice.Among(kSizes) : static_cast<double>(1 + dice.Below(1 + dice.Below(4)));
}

double DrawValue(bool is_real, Dice& dice) {
  const double sign = dice.OneIn(5) ? -1 : 1;
  if (is_real && dice.OneIn(2)) return sign * dice.Among(kReals);
  return dice.OneIn(5) ? 0 : sign * (dice.OneIn(8) ? dice.Among(kLimits) : DrawSize(dice));
}

Numbers DrawValues(size_t count, bool is_real, Dice& dice) {
  Numbers values(count, DrawValue(is_real, dice));
  if (dice.OneIn(2)) std::ranges::generate(values, [&] { return DrawValue(is_real, dice); });
  return values;
}

void ChangeList(Numbers& list, double fresh, Dice& dice) {
  if (list.empty() || dice.OneIn(8)) {
    list.insert(list.begin() + dice.Below(list.size() + 1), fresh);
  } else if (dice.OneIn(8)) {
    list.erase(list.begin() + dice.Below(list.size()));
  } else if (dice.OneIn(8)) {
    std::swap(dice.Among(list), list.front());
  } else {
    double& entry = dice.Among(list);
    const double choices[]{fresh, fresh, fresh, fresh, entry + 1, entry - 1, entry * 2};
    entry = dice.Among(choices);
  }
}

void OverwriteNumber(std::span<uint8_t> bytes, Dice& dice) {
  constexpr void (*kWidths[])(std::span<uint8_t>, bool, Dice&){Overwrite<uint8_t>,  Overwrite<uint16_t>,
                                                               Overwrite<uint32_t>, Overwrite<uint32_t>,
                                                               Overwrite<uint64_t>, Overwrite<float>};
  if (bytes.size() >= sizeof(uint64_t)) dice.Among(kWidths)(bytes, dice.OneIn(2), dice);
}

}  // namespace linnet::fuzz
