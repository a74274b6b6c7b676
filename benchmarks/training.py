"""Compares a step of fine-tuning all of an image model with PyTorch's: its time, and the peak memory.

The peers' Python runs it: PYTHONPATH=build/python python benchmarks/training.py FOLDER
Both sides take turns as in compare.py. PyTorch runs in both of its memory formats, and the better figure counts.
"""

import argparse
import contextlib
import importlib
import itertools
import statistics
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from compare import Worker
from results import Figures, markdown, significant
from worker import memory_mb, report, time_bursts, use_cores
from zoo import PHOTOS, photo

import linnet

MODELS = {"resnet18": "resnet18", "mobilenet_v2": "mobilenetv2_100"}
ENGINES = ("linnet", "contiguous_format", "channels_last")
BATCH, LEARNING_RATE = 8, 1e-6
LOSS_TOLERANCE = 1e-3

Step = Callable[[], float]


def batch() -> dict[str, Any]:
    images = np.concatenate([photo(224, 224, PHOTOS[i % len(PHOTOS)]) for i in range(BATCH)])
    return {"image": images, "labels": np.arange(BATCH)}


def fold_batch_norms(module: Any) -> None:
    """In these models each follows its convolution among the children of one block. timm's may hold an activation."""
    import torch

    for block in list(module.modules()):
        for (conv_name, conv), (norm_name, norm) in itertools.pairwise(list(block.named_children())):
            if isinstance(norm, torch.nn.BatchNorm2d):
                setattr(block, conv_name, torch.nn.utils.fuse_conv_bn_eval(conv, norm))
                setattr(block, norm_name, getattr(norm, "act", torch.nn.Identity()))


def prepare(name: str, folder: Path, *, folded: bool) -> None:
    import timm
    import torch

    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "model.onnx").exists():
        torch.manual_seed(0)
        module, feed = timm.create_model(MODELS[name]), batch()
        images = torch.from_numpy(feed["image"])
        # timm starts some at 0, which would leave whole branches without gradients.
        for norm in module.modules():
            if isinstance(norm, torch.nn.BatchNorm2d):
                torch.nn.init.ones_(norm.weight)
        torch.optim.swa_utils.update_bn([images], module)
        if folded:
            fold_batch_norms(module.eval())
        np.savez(folder / "batch.npz", **feed)
        torch.save(module, folder / "model.pt")
        options = {"input_names": ["image"], "external_data": False, "verbose": False, "optimize": folded}
        torch.onnx.export(module.eval(), (images,), folder / "model.onnx", **options)
    linnet.convert(
        folder / "model.onnx", folder / "train.lnt", trainable=".*", optimizer="sgd", train_batch_norm=not folded
    )


def linnet_step(folder: Path, feed: dict[str, Any], threads: int) -> Step:
    trainer = linnet.Trainer(folder / "train.lnt", learning_rate=LEARNING_RATE, threads=threads)
    return lambda: trainer.step(feed)


def torch_step(folder: Path, feed: dict[str, Any], threads: int, memory_format: str) -> Step:
    import torch

    torch.set_num_threads(threads)
    layout = getattr(torch, memory_format)
    module = torch.load(folder / "model.pt", weights_only=False).train().to(memory_format=layout)
    optimizer = torch.optim.SGD(module.parameters(), lr=LEARNING_RATE)
    images, labels = torch.from_numpy(feed["image"]).to(memory_format=layout), torch.from_numpy(feed["labels"])

    def step() -> float:
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(module(images), labels)
        loss.backward()
        optimizer.step()
        return float(loss.item())

    return step


def serve(engine: str, folder: Path, threads: int) -> None:
    """The memory is what the process gains after its imports, which leaves out PyTorch's libraries."""
    use_cores(threads)
    feed = dict(np.load(folder / "batch.npz"))
    if engine != "linnet":
        importlib.import_module("timm")
    resident = memory_mb("VmRSS")
    step = linnet_step(folder, feed, threads) if engine == "linnet" else torch_step(folder, feed, threads, engine)
    losses = [step() for _ in range(3)]
    report(peak_mb=memory_mb("VmHWM") - resident, loss=losses[-1])
    time_bursts(step)


def measure(folder: Path, threads: int, bursts: int) -> dict[str, Figures]:
    figures, workers = {}, {}
    with contextlib.ExitStack() as stack:
        for engine in ENGINES:
            command = [sys.executable, "-B", __file__, str(folder), "--serve", engine, "--threads", str(threads)]
            log = folder / f"{engine}.log"
            workers[engine] = stack.enter_context(contextlib.closing(Worker(command, log)))
            figures[engine] = workers[engine].next_report() or sys.exit(f"error: {engine} fails; see {log}")
        losses = [each["loss"] for each in figures.values()]
        if not np.ptp(losses) <= LOSS_TOLERANCE * losses[0]:
            sys.exit(f"error: the losses of {folder} differ: {losses}")
        times = [[worker.burst() for worker in workers.values()] for _ in range(bursts)]
    for engine, own in zip(ENGINES, zip(*times, strict=True), strict=True):
        figures[engine]["ms"] = statistics.geometric_mean(own)
    return figures


def cells(figures: dict[str, Figures]) -> list[str]:
    ms, mb = (figures["linnet"][measure] for measure in ("ms", "peak_mb"))
    their_ms, their_mb = (min(figures[engine][measure] for engine in ENGINES[1:]) for measure in ("ms", "peak_mb"))
    times = [significant(ms), significant(their_ms), f"{their_ms / ms:.2f}"]
    return [*times, significant(mb), significant(their_mb), f"{mb / their_mb:.0%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the models; those that are there already are kept")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--bursts", type=int, default=4)
    parser.add_argument("--serve", choices=ENGINES, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        serve(options.serve, options.folder, options.threads[0])
        return
    rows = [["Model", "Batch norm", "Threads", "Linnet (ms)", "PyTorch (ms)", "Lead"]]
    rows[0] += ["Linnet (MB)", "PyTorch (MB)", "Share"]
    for name in options.models:
        for norms in ("folded", "trained"):
            folder = options.folder / f"{name}-{norms}"
            prepare(name, folder, folded=norms == "folded")
            for threads in options.threads:
                rows.append([name, norms, str(threads), *cells(measure(folder, threads, options.bursts))])
    print(markdown(rows))


if __name__ == "__main__":
    main()
