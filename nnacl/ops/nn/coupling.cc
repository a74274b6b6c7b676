// Turns the chances that one class beats another into one probability a class: method 2 of Wu, Lin and Weng (2004).
#include <cmath>
#include <numeric>

#include "nnacl/core/operator.h"

namespace nnacl {
namespace {

Status InferCoupling(const Call& call) {
  const Tensor& wins = call.input(0);
  if (wins.rank() != 3 || wins.dim(1) != wins.dim(2)) return call.Fail("{} is not a batch of square matrices", wins);
  NNACL_TRY(call.ReserveScratch({wins.dim(1) + 2, wins.dim(1), sizeof(double)}));
  return call.SetShape({wins.dim(0), wins.dim(1)});
}

// Minimises p'Qp over probabilities p, one coordinate at a time. It stops where LIBSVM does, which is early enough to
// show in the result.
void Minimise(const Call& call, const double* q, std::span<double> p, std::span<double> qp) {
  const int64_t classes = std::ssize(p);
  const double tolerance = 0.005 / static_cast<double>(classes);
  const auto times_p = [&](const double* row) { return std::inner_product(p.begin(), p.end(), row, 0.0); };
  std::ranges::fill(p, 1 / static_cast<double>(classes));
  for (int64_t round = 0; round < std::max<int64_t>(100, classes) && !call.Stopped(classes * classes); ++round) {
    for (int64_t i = 0; i < classes; ++i) qp[i] = times_p(q + i * classes);
    const double pqp = times_p(qp.data());
    if (std::ranges::all_of(qp, [&](double slope) { return std::abs(slope - pqp) < tolerance; })) return;
    for (int64_t i = 0; i < classes; ++i) {
      const double* row = q + i * classes;
      const double step = (times_p(qp.data()) - qp[i]) / row[i];
      p[i] += step;
      for (int64_t j = 0; j < classes; ++j) {
        p[j] /= 1 + step;
        qp[j] = (qp[j] + step * row[j]) / (1 + step);
      }
    }
  }
}

Status Couple(const Call& call) {
  const int64_t classes = call.output().dim(1);
  double* q = call.scratch<double>();
  const std::span p(q + classes * classes, classes), qp(p.data() + classes, classes);
  for (int64_t row = 0; row < call.output().dim(0); ++row) {
    const double* wins = call.input(0).data<double>() + row * classes * classes;
    for (int64_t i = 0; i < classes; ++i) {
      double losses = 0;
      for (int64_t j = 0; j < classes; ++j) {
        const double loss = j == i ? 0 : wins[j * classes + i];
        q[i * classes + j] = -loss * wins[i * classes + j];
        losses += loss * loss;
      }
      q[i * classes + i] = losses;
    }
    Minimise(call, q, p, qp);
    std::ranges::copy(p, call.output().data<double>() + row * classes);
  }
  return NNACL_OK;
}

NNACL_OPERATOR(CoupleProbabilities, InferCoupling, Couple,
               .summary = "Gives each class a probability, from the chance that class i wins against class j.",
               .types = DataType_Float64, .inputs = {{"wins"}}, .outputs = {{"probabilities"}}, .cycles = 4096);

}  // namespace
}  // namespace nnacl
