// Determinants.
#include <cmath>

#include "nnacl/core/operator.h"

namespace nnacl {
namespace {

// Gaussian elimination with partial pivoting. It overwrites the matrix.
double Eliminate(const Call& call, double* matrix, int64_t size) {
  const auto row = [&](int64_t index) { return matrix + index * size; };
  double determinant = 1;
  for (int64_t k = 0; k < size && !call.Stopped(size * size); ++k) {
    int64_t pivot = k;
    for (int64_t i = k + 1; i < size; ++i) {
      if (std::abs(row(i)[k]) > std::abs(row(pivot)[k])) pivot = i;
    }
    if (pivot != k) std::swap_ranges(row(k), row(k + 1), row(pivot));
    determinant *= pivot == k ? row(k)[k] : -row(k)[k];
    if (row(k)[k] == 0) return 0;
    for (int64_t i = k + 1; i < size; ++i) {
      const double factor = row(i)[k] / row(k)[k];
      for (int64_t j = k + 1; j < size; ++j) row(i)[j] -= factor * row(k)[j];
    }
  }
  return determinant;
}

Status InferDet(const Call& call) {
  const Tensor& x = call.input(0);
  if (x.rank() < 2 || x.dim(-1) != x.dim(-2)) return call.Fail("{} does not end in a square matrix", x);
  NNACL_TRY(call.ReserveScratch({x.dim(-1), x.dim(-1), sizeof(double)}));
  return call.SetShape(ShapeOf(x).first(x.rank() - 2));
}

Status Det(const Call& call) {
  const Tensor& x = call.input(0);
  Tensor& y = call.output();
  const int64_t size = x.dim(-1);
  return WithType<kFloats>(x.dtype(), [&]<typename T>(T) {
    for (int64_t i = 0; i < y.count(); ++i) {
      std::copy_n(x.data<T>() + i * size * size, size * size, call.scratch<double>());
      y.data<T>()[i] = static_cast<T>(Eliminate(call, call.scratch<double>(), size));
    }
    return NNACL_OK;
  });
}

NNACL_OPERATOR(Det, InferDet, Det, .summary = "The determinant of each matrix in the last two axes.", .types = kFloats,
               .inputs = {{"x"}}, .outputs = {{"y"}}, .cycles = 256);

}  // namespace
}  // namespace nnacl
