"""Linnet in a process that forks, can start no threads, or has no cpuinfo. Each test has a process of its own."""

import os
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import linnet
from harness import PROGRAMS, assert_close, convert, noise
from tracing import conv, op, trace

PRELUDE = """
import os, resource, sys
import numpy as np
import linnet

feed = {"x": np.load("x.npy")}

def start(threads, provider):
    return linnet.Session("model.lnt", threads, provider, profiling=True)

def check(session):
    np.testing.assert_allclose(session.run(None, feed)[0], np.load("y.npy"), rtol=1e-4, atol=1e-4)
    return max(call.threads for call in session.profile)

def in_child(work):
    if (child := os.fork()) == 0:
        work()
        sys.exit()
    assert os.waitpid(child, 0)[1] == 0

def leave_room_for_threads(count):
    pages = int(open("/proc/self/statm").read().split()[0])
    room = pages * os.sysconf("SC_PAGESIZE") + int((count + 0.5) * resource.getrlimit(resource.RLIMIT_STACK)[0])
    resource.setrlimit(resource.RLIMIT_AS, (room, room))
"""
both_providers = pytest.mark.parametrize("provider", ["native", "xnnpack"])


@pytest.fixture
def play(tmp_path):
    """Runs a script after the prelude, and returns the words that it prints."""
    x = noise(1, 32, 48, 48)
    model = trace(lambda x: conv(op.Relu(conv(x, 32, 32)), 32, 32, 5), {"x": x})
    (tmp_path / "model.lnt").write_bytes(convert(model, check=False))
    np.save(tmp_path / "x.npy", x)
    np.save(tmp_path / "y.npy", linnet.Session(tmp_path / "model.lnt").run(None, {"x": x})[0])

    def run(script, preexec_fn=None, **variables):
        variables |= {"PYTHONPATH": str(Path(linnet.__file__).parents[1]), "OPENBLAS_NUM_THREADS": "1"}
        words = [sys.executable, "-u", "-c", PRELUDE + script]
        return subprocess.check_output(
            words, cwd=tmp_path, env=os.environ | variables, preexec_fn=preexec_fn, timeout=300, text=True
        ).split()

    run.model = model
    return run


def with_large_stacks():
    """A limit on addresses then bounds the threads, which RLIMIT_NPROC does not do for root."""
    resource.setrlimit(resource.RLIMIT_STACK, (2**30, resource.getrlimit(resource.RLIMIT_STACK)[1]))


@both_providers
def test_a_session_works_in_the_child_of_a_fork_and_in_the_parent(play, provider):
    script = f"""
used, unused, dropped = (start(2, "{provider}") for _ in range(3))
check(used), check(dropped)
in_child(lambda: print(check(used), check(unused), check(start(2, "{provider}")), dropped.close()))
print(check(used))
"""
    assert play(script) == ["2", "2", "2", "None", "2"]


def test_a_trainer_goes_on_in_the_child_of_a_fork(play, tmp_path):
    (tmp_path / "training.lnt").write_bytes(convert(play.model, trainable=".*", loss="mse", check=False))
    script = """
trainer, batch = linnet.Trainer("training.lnt", threads=2), feed | {"labels": feed["x"]}
def go_on():
    trainer.update()
    print(trainer.step(batch), trainer.step(batch))
trainer.accumulate(batch)
in_child(go_on)
go_on()
"""
    losses = np.float64(play(script)).reshape(2, 2)
    assert_close(losses[0], losses[1], rtol=0, atol=0)
    assert losses[0, 1] < losses[0, 0]


@pytest.mark.plain_build
@both_providers
@pytest.mark.parametrize("spare", [0, 2])
def test_a_session_makes_do_with_the_threads_that_it_can_start(play, provider, spare):
    script = f"leave_room_for_threads({spare})\nprint(check(start(8, '{provider}')))"
    assert play(script, with_large_stacks) == [str(1 + spare)]


@pytest.mark.plain_build
def test_it_works_when_cpuinfo_fails(play):
    script = "print(linnet.isa(), *(check(start(2, provider)) for provider in ('native', 'xnnpack')))"
    tier, *threads = play(script, LD_PRELOAD=str(PROGRAMS.parent / "lib" / "libfailing_cpuinfo.so"))
    assert tier in ("baseline", "neon", "dotprod", "i8mm")
    assert threads == ["2", "2"]
