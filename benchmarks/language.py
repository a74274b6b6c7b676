"""Compares Linnet's int4 SmolLM2-135M with llama.cpp's Q4_0: size, speed and perplexity.

The peers' Python runs it, with llama-cpp-python compiled for this CPU:
PYTHONPATH=build/python:examples python benchmarks/language.py FOLDER [--text FILE]
"""

import argparse
import ctypes
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import gguf
import llama_cpp
import numpy as np
from llama_onnx import Decoder, Weights, download
from results import markdown
from transformers import AutoTokenizer

import linnet

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPT, ANSWER, ROUNDS = 128, 64, 7
WINDOW, WINDOWS = 512, 16

Reader = Callable[[int, int], object]
"""Reads that many tokens, after that many. After none, it starts over."""


def tensor_names(config: dict[str, Any], weights: Weights) -> dict[str, str]:
    known = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    return {name: known.get_name(name, try_suffixes=(".weight",)) for name in weights}


def write_q4_0(config: dict[str, Any], weights: Weights, target: Path) -> None:
    """It has no vocabulary, and its rotary pairs are not reordered, so it serves to time and to round."""
    wide = target.with_name("float32.gguf")
    writer = gguf.GGUFWriter(wide, "llama")
    for setting, key in {
        "context_length": "max_position_embeddings",
        "embedding_length": "hidden_size",
        "block_count": "num_hidden_layers",
        "feed_forward_length": "intermediate_size",
        "head_count": "num_attention_heads",
        "head_count_kv": "num_key_value_heads",
        "layer_norm_rms_eps": "rms_norm_eps",
        "vocab_size": "vocab_size",
    }.items():
        getattr(writer, f"add_{setting}")(config[key])
    writer.add_tokenizer_model("none")
    for name, theirs in tensor_names(config, weights).items():
        writer.add_tensor(theirs, weights[name])
    for part in (writer.write_header_to_file, writer.write_kv_data_to_file, writer.write_tensors_to_file, writer.close):
        part()
    request = llama_cpp.llama_model_quantize_default_params()
    request.ftype = llama_cpp.LLAMA_FTYPE_MOSTLY_Q4_0
    llama_cpp.llama_model_quantize(bytes(wide), bytes(target), ctypes.byref(request))
    wide.unlink()


def feed(ids: list[int], before: int) -> dict[str, Any]:
    return {"input_ids": np.array([ids]), "position_ids": before + np.arange(len(ids))[None]}


def linnet_reader(path: Path, threads: int) -> Reader:
    session = linnet.Session(path, threads)

    def read(count: int, before: int) -> object:
        if before == 0:
            session.reset_state()
        return session.run(None, feed(list(range(500, 500 + count)), before))

    return read


def llama_reader(path: Path, threads: int) -> Reader:
    settings = llama_cpp.llama_context_default_params()
    settings.n_threads = settings.n_threads_batch = threads
    model = llama_cpp.llama_model_load_from_file(bytes(path), llama_cpp.llama_model_default_params())
    context = llama_cpp.llama_init_from_model(model, settings)
    ids = (llama_cpp.llama_token * PROMPT)(*range(500, 500 + PROMPT))

    def read(count: int, before: int) -> None:
        if before == 0:
            llama_cpp.llama_memory_clear(llama_cpp.llama_get_memory(context), True)
        if llama_cpp.llama_decode(context, llama_cpp.llama_batch_get_one(ids, count)) != 0:
            raise RuntimeError("llama.cpp failed to decode")

    return read


def speeds(readers: list[Reader]) -> list[list[float]]:
    """For each, the best tokens a second on a prompt and in decoding. They take turns."""
    rates = np.zeros((ROUNDS, len(readers), 2))
    for turn, index in np.ndindex(ROUNDS, len(readers)):
        start = time.perf_counter()
        readers[index](PROMPT, 0)
        middle = time.perf_counter()
        for before in range(PROMPT, PROMPT + ANSWER):
            readers[index](1, before)
        rates[turn, index] = PROMPT / (middle - start), ANSWER / (time.perf_counter() - middle)
    return [list(best) for best in rates.max(axis=0)]


def perplexity(path: Path, ids: list[int]) -> float:
    session, losses = linnet.Session(path, threads=0), []
    for start in range(0, min(len(ids) - WINDOW, WINDOWS * WINDOW), WINDOW):
        session.reset_state()
        logits = session.run(None, feed(ids[start : start + WINDOW], 0))[0][0]
        logits -= logits.max(axis=1, keepdims=True)
        losses.append(np.log(np.exp(logits).sum(axis=1)) - logits[np.arange(WINDOW), ids[start + 1 :][:WINDOW]])
    return float(np.exp(np.mean(losses)))


def convert(decoder: Callable[[], Decoder], target: Path, *, quantize: bool) -> Path:
    if not target.exists():
        source = target.with_name("decoder.onnx")
        decoder().save(source)
        if quantize:
            linnet.quantize(source, target, mode="int4", state="auto")
        else:
            linnet.convert(source, target, state="auto", check=False)
    return target


def print_perplexities(config: dict[str, Any], weights: Weights, q4_0: Path, text: Path) -> None:
    """llama.cpp's weights run in Linnet's float arithmetic, so they lose nothing to rounded activations."""
    ids = AutoTokenizer.from_pretrained(REPOSITORY)(text.read_text(encoding="utf-8-sig")).input_ids
    stored = {tensor.name: tensor for tensor in gguf.GGUFReader(q4_0).tensors}
    rounded = {
        name: gguf.dequantize(stored[theirs].data, stored[theirs].tensor_type).reshape(weights[name].shape)
        for name, theirs in tensor_names(config, weights).items()
    }
    rows = [["Weights", "Perplexity"]]
    for name, own, quantize in (("float32", weights, False), ("Q4_0", rounded, False), ("int4", weights, True)):
        decoder = partial(Decoder, config, own, all_logits=True)
        rows.append(
            [name, f"{perplexity(convert(decoder, q4_0.with_name(f'{name}.lnt'), quantize=quantize), ids):.2f}"]
        )
    print(markdown(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the models; those that are there already are kept")
    parser.add_argument("--text", type=Path, help="measure the perplexity on this text, and not the speed")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    llama_cpp.llama_backend_init()
    config, weights = download(REPOSITORY)
    theirs = options.folder / "Q4_0.gguf"
    if not theirs.exists():
        write_q4_0(config, weights, theirs)
    if options.text:
        print_perplexities(config, weights, theirs, options.text)
        return
    ours = convert(partial(Decoder, config, weights), options.folder / "chat.lnt", quantize=True)
    rows = [["Tokens a second", "Linnet", "llama.cpp", "Lead"]]
    for threads in (1, 2):
        best = speeds([linnet_reader(ours, threads), llama_reader(theirs, threads)])
        for task, mine, other in zip(("Prompt", "Decode"), *best, strict=True):
            rows.append([f"{task}, {threads} thread(s)", f"{mine:.0f}", f"{other:.0f}", f"{mine / other:.2f}"])
    print(markdown(rows))
    print(f"Linnet's file has {ours.stat().st_size / 1e6:.1f} MB, and llama.cpp's {theirs.stat().st_size / 1e6:.1f}.")


if __name__ == "__main__":
    main()
