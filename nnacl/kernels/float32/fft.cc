// The passes of a fast Fourier transform. A vector holds the same point of several signals, or of several parts of one.
#include "nnacl/kernels/tier.h"

namespace nnacl::NNACL_TIER {
namespace {

struct ComplexVec {
  ComplexVec operator+(ComplexVec other) const { return {real + other.real, imaginary + other.imaginary}; }
  ComplexVec operator-(ComplexVec other) const { return {real - other.real, imaginary - other.imaginary}; }
  ComplexVec TimesMinusI() const { return {imaginary, -real}; }
  ComplexVec Times(const float* root) const {
    return {Fma(real, Splat(root[0]), imaginary * -root[1]), Fma(real, Splat(root[1]), imaginary * root[0])};
  }

  Vec real, imaginary;
};

// The points that one butterfly reads and writes.
struct Butterfly {
  NNACL_INLINE ComplexVec Input(int64_t k) const {
    const int64_t at = (k * pass.count + index) * pass.run + column;
    return {Load(pass.x_real + at, part), Load(pass.x_imaginary + at, part)};
  }
  NNACL_INLINE const float* Root(int64_t k) const { return pass.roots + 2 * k * pass.root_step; }
  NNACL_INLINE void Write(int64_t j, ComplexVec y) const {
    const int64_t at = (index * pass.radix + j) * pass.run + column;
    Store(pass.y_real + at, y.real, part);
    Store(pass.y_imaginary + at, y.imaginary, part);
  }

  NNACL_INLINE void OfFour() const {
    const ComplexVec a = Input(0), b = Input(1), c = Input(2), d = Input(3), turned = (b - d).TimesMinusI();
    Write(0, (a + c) + (b + d));
    Write(1, (a - c + turned).Times(Root(index)));
    Write(2, ((a + c) - (b + d)).Times(Root(2 * index)));
    Write(3, (a - c - turned).Times(Root(3 * index)));
  }

  NNACL_INLINE void OfAny() const {
    for (int64_t j = 0; j < pass.radix; ++j) {
      ComplexVec sum = Input(0);
      for (int64_t k = 1, turn = j; k < pass.radix; ++k, turn += j) {
        if (turn >= pass.radix) turn -= pass.radix;
        sum = sum + Input(k).Times(Root(turn * pass.count));
      }
      Write(j, sum.Times(Root(pass.radix == 1 ? index : j * index)));
    }
  }

  const FftPass& pass;
  int64_t index, column;
  Part part;
};

}  // namespace

void TransformPass(const FftPass& given) {
  const FftPass pass = given;
  for (int64_t index = 0; index < pass.count; ++index) {
    for (int64_t column = 0; column < pass.run; column += kLanes) {
      const Butterfly butterfly{pass, index, column, Part(pass.run - column)};
      pass.radix == 4 ? butterfly.OfFour() : butterfly.OfAny();
    }
  }
}

}  // namespace nnacl::NNACL_TIER
