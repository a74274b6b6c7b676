// Streams 10,000 frames through a prepared session, as an audio thread would: noise, and then silence.
//
//   stream_benchmark MODEL.lnt [--strict]
//
// The model's inputs are float32 and have fixed shapes. The first is the sound, and each other is fed from the output
// of its number. It prints the times of the frames. With --strict it reads no clock, any system call kills it, and an
// allocation makes it fail.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <linnet/linnet.hpp>
#include <numeric>
#include <vector>

#include "support/allocations.h"
#include "support/model_builder.h"

namespace {

constexpr int kFrames = 10'000, kLoudFrames = 2'000;

void Require(const linnet::Outcome& outcome) {
  if (outcome) return;
  std::fprintf(stderr, "error: %s\n", outcome.message().c_str());
  std::exit(1);
}

bool AllowOnlyExit() {
  sock_filter rules[]{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
                      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
                      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)};
  const sock_fprog filter{std::size(rules), rules};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

void Print(const char* name, std::span<double> times) {
  std::ranges::sort(times);
  std::printf("%-8s median %.1f us, 99.9%% %.1f us, worst %.1f us\n", name, times[times.size() / 2],
              times[times.size() * 999 / 1000], times.back());
}

}  // namespace

int main(int argc, char** argv) {
  const auto model = linnet::api::Model::Load(argc > 1 ? argv[1] : "");
  Require(model);
  auto session = linnet::api::Session::Create(*model);
  Require(session);
  std::vector<std::vector<float>> inputs;
  for (size_t i = 0; i < model->input_count(); ++i) {
    const std::span shape(model->input(i).shape, model->input(i).rank);
    const std::span values = inputs.emplace_back(
        std::max<int64_t>(std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies()), 0));
    Require(session->SetInput(i, {LINNET_FLOAT32, shape, values.data(), values.size_bytes()}));
  }
  std::vector<float>& sound = inputs.at(0);
  const std::vector<float> noise = linnet::test::Noise(sound.size() + kLoudFrames);
  Require(session->Prepare());
  const auto step = [&](int frame) {
    for (size_t i = 0; i < sound.size(); ++i) sound[i] = frame < kLoudFrames ? noise[frame + i] : 0;
    Require(session->Run());
    for (size_t i = 1; i < inputs.size(); ++i) Require(session->SetInput(i, *session->Output(i)));
  };
  if (argc > 2) {
    const std::function<void()> stream = [&] {
      for (int frame = 0; frame < kFrames; ++frame) step(frame);
    };
    _exit(!AllowOnlyExit() ? 3 : linnet::test::AllocationsOf(stream).count > 0 ? 2 : 0);
  }
  std::vector<double> times(kFrames);
  for (int frame = 0; frame < kFrames; ++frame) {
    const auto start = std::chrono::steady_clock::now();
    step(frame);
    times[frame] = std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
  }
  Print("noise", std::span(times).first(kLoudFrames));
  Print("silence", std::span(times).subspan(kLoudFrames));
}
