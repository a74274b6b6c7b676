"""Writes test/golden/<version> for the format that this build writes. scripts/goldens runs it."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
from golden import GOLDEN, Record, continue_training, exported_symbols, format_version
from llama_onnx import Decoder
from onnx import TensorProto, helper

import linnet
from declarations import declarations
from harness import ROOT, assert_close, declare, make_model, node, noise, oracle, relative_error, subgraph
from tracing import conv, linear, op, trace, weights


def image_model():
    def function(x):
        x = op.MaxPool(op.Relu(conv(x, 3, 16)), kernel_shape=[2, 2], strides=[2, 2])
        x = x + conv(op.Clip(conv(x, 16, 16, group=16), 0.0, 6.0), 16, 16, 1)
        x = op.Resize(op.HardSwish(conv(x, 16, 20, 1)), None, np.float32([1, 1, 2, 1]), mode="linear")
        rows = op.ReduceMean(x, [3], keepdims=0).transpose(2, 0, 1)
        _, last = op.LSTM(rows, weights(32, 20)[None], weights(32, 8)[None], hidden_size=8, outputs=2)
        return linear(op.LayerNormalization(op.Squeeze(last, [0]), noise(8)), 8, 18)

    return trace(function, {"x": noise(1, 3, 6, 6)}, {"x": ["batch", 3, 6, 6]})


def decoder_model(folder):
    config = {"hidden_size": 32, "num_attention_heads": 2, "num_key_value_heads": 1, "num_hidden_layers": 1}
    config |= {"rope_theta": 1000.0, "rms_norm_eps": 1e-5, "tie_word_embeddings": True}
    tensors = {"model.embed_tokens.weight": noise(20, 32), "model.norm.weight": noise(32)}
    for norm in ("input", "post_attention"):
        tensors[f"model.layers.0.{norm}_layernorm.weight"] = 1 + noise(32, seed=len(tensors)) / 4
    for name in ("self_attn.q", "self_attn.k", "self_attn.v", "self_attn.o", "mlp.gate", "mlp.up", "mlp.down"):
        tensors[f"model.layers.0.{name}_proj.weight"] = weights(16 if name[-1] in "kv" else 32, 32, seed=len(tensors))
    Decoder(config, tensors).save(folder / "decoder.onnx")
    return onnx.load(folder / "decoder.onnx")


def flow_model():
    """A loop, a branch, a list, text, a shape that depends on data, and a state."""
    body = [
        node("Mul", "carried x", "product"),
        node("SequenceInsert", "items product", "more"),
        node("Neg", "product", "slice"),
    ]
    powers = helper.make_tensor_sequence_value_info("powers", TensorProto.FLOAT, None)
    trip = subgraph(body, "i go carried items", "go product more slice")
    for value, example in zip(trip.input, (np.array(0), np.array(True)), strict=False):
        value.CopyFrom(declare(value.name, example))
    nodes = [
        node("SequenceEmpty", "", "empty"),
        node("Loop", "trips _ x empty", "power powers stack", body=trip),
        node("ReduceSum", "power", "sum", keepdims=0),
        node("Greater", "sum zero", "positive"),
        node(
            "If",
            "positive",
            "chosen",
            then_branch=subgraph([node("Sin", "stack", "a")]),
            else_branch=subgraph([node("Cos", "stack", "b")]),
        ),
        node("Relu", "x", "kept"),
        node("NonZero", "kept", "places"),
        node("StringConcat", "words suffix", "longer"),
        node("Add", "total sum", "next"),
        node("Abs", "next", "size"),
    ]
    inputs = flow_feed(3) | {"total": noise(2)}
    constants = {"zero": np.float32(0), "suffix": np.array(["song", "ś"], object)}
    return make_model(
        nodes,
        inputs,
        ["chosen", "places", "longer", "size", powers, "next"],
        constants=constants,
        shapes={"x": ["length"]},
    )


def flow_feed(trips):
    return {"x": noise(2 + trips), "trips": np.array(trips), "words": np.array(["bird", "ge"], object)}


def write_inference(target, model, feeds, *, state=None, mode=None, error=1e-4):
    """`state` maps inputs to their outputs and first values. The record must be within `error` of ONNX Runtime."""
    with tempfile.NamedTemporaryFile(suffix=".onnx") as source:
        onnx.save(model, source.name)
        pairs = {name: output for name, (output, _) in (state or {}).items()} or None
        if mode:
            linnet.quantize(source.name, target, mode, feeds if mode == "int8" else None, state=pairs)
        else:
            linnet.convert(source.name, target, state=pairs)
    session, peer = linnet.Session(target, provider="reference"), oracle(model)
    carried, record = {name: first for name, (_, first) in (state or {}).items()}, Record()
    for feed in feeds:
        expected = dict(zip((each.name for each in model.graph.output), peer.run(None, feed | carried), strict=True))
        carried = {name: expected[pairs[name]] for name in carried}
        results = dict(zip((each.name for each in session.outputs), session.run(None, feed), strict=True))
        for name, result in results.items():
            if mode:
                assert relative_error(result, expected[name]) < error
            else:
                assert_close(result, expected[name])
        record.append({"feed": feed, "results": results})
    record.save(target.with_suffix(".npz"))


def write_training(target):
    """Its checkpoint has moments, running statistics, random numbers in use, and half of an update."""

    def function(x):
        x = op.Relu(op.BatchNormalization(conv(x, 2, 4), 1 + noise(4) / 4, noise(4), noise(4), 1 + noise(4) ** 2))
        x = op.Dropout(op.Flatten(op.MaxPool(x, kernel_shape=[2, 2], strides=[2, 2])), 0.25)
        return linear(x, 16, 3)

    feeds = [{"x": noise(4, 2, 4, 4, seed=seed), "labels": (np.arange(4) + seed) % 3} for seed in range(8)]
    with tempfile.NamedTemporaryFile(suffix=".onnx") as source:
        onnx.save(trace(function, {"x": feeds[0]["x"]}, {"x": ["batch", 2, 4, 4]}), source.name)
        linnet.convert(source.name, target, trainable=".*", optimizer="adamw", train_batch_norm=True, dropout=True)
    # The bias before the norm has a gradient of rounding errors, which Adam's usual epsilon would magnify.
    trainer = linnet.Trainer(target, learning_rate=0.02, epsilon=1e-2, accumulation=2, seed=7)
    for feed in feeds[:5]:
        trainer.step(feed)
    trainer.save(target.with_suffix(".checkpoint"))
    Record({"feed": feed, "results": continue_training(trainer, feed)} for feed in feeds[5:]).save(
        target.with_suffix(".npz")
    )


def write_all(folder, scratch):
    pictures = [{"x": noise(batch, 3, 6, 6)} for batch in (1, 2)]
    write_inference(folder / "image.lnt", image_model(), pictures)
    write_inference(folder / "image_int8.lnt", image_model(), pictures, mode="int8", error=0.1)
    write_inference(folder / "image_fp16.lnt", image_model(), pictures, mode="fp16", error=0.01)
    tokens = [
        {"input_ids": places[None] * 7 % 20, "position_ids": places[None]} for places in np.split(np.arange(6), [4, 5])
    ]
    cache = {f"past.0.{part}": (f"present.0.{part}", noise(1, 1, 0, 16)) for part in ("key", "value")}
    write_inference(folder / "decoder.lnt", decoder_model(scratch), tokens, state=cache)
    write_inference(folder / "decoder_int4.lnt", decoder_model(scratch), tokens, state=cache, mode="int4", error=0.3)
    total = {"total": ("next", np.zeros(2, np.float32))}
    write_inference(folder / "flow.lnt", flow_model(), [flow_feed(trips) for trips in (1, 2, 3, 4)], state=total)
    write_training(folder / "training.lnt")
    shutil.copy(ROOT / "schema" / "model.fbs", folder)
    lines = [json.dumps({"name": name, **declared}) for name, declared in declarations().items()]
    (folder / "primitives.jsonl").write_text("".join(f"{line}\n" for line in lines))
    (folder / "symbols.txt").write_text("".join(f"{symbol}\n" for symbol in sorted(exported_symbols())))


def main():
    folder = GOLDEN / str(format_version())
    if folder.exists():
        sys.exit(f"error: {folder} exists, and the files of a version never change")
    with tempfile.TemporaryDirectory() as scratch:
        (draft := Path(scratch, "draft")).mkdir()
        write_all(draft, Path(scratch))
        shutil.copytree(draft, folder)
    print(f"Wrote {folder}")


if __name__ == "__main__":
    main()
