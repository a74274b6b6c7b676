"""Compares Linnet's int4 SmolLM2-135M with llama.cpp's Q4_0 and ONNX Runtime GenAI's int4.

The peers' Python runs it, with onnxruntime-genai, and with llama-cpp-python compiled for this CPU:
PYTHONPATH=build/python:examples python benchmarks/language.py FOLDER --genai FOLDER [--q4f16 FOLDER]
PYTHONPATH=build/python:examples python benchmarks/language.py FOLDER --text FILE
"""

import argparse
import ctypes
import json
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Literal

import gguf
import llama_cpp
import numpy as np
import onnxruntime
import onnxruntime_genai
from llama_onnx import Decoder, Weights, download, write_folder
from peak_memory import peak_megabytes
from results import markdown
from transformers import AutoTokenizer

import linnet

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPT, ANSWER, ROUNDS = 1500, 64, 3
CHUNK, FIRST_ID = 125, 500
WINDOW, WINDOWS = 512, 16
CACHES: list[Literal["fp32", "fp16", "int8"]] = ["fp32", "fp16", "int8"]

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
    """In chunks, as a Generator reads."""
    session = linnet.Session(path, threads)

    def read(count: int, before: int) -> None:
        session.truncate(before)
        for done in range(0, count, CHUNK):
            given = feed(list(range(FIRST_ID + done, FIRST_ID + min(done + CHUNK, count))), before + done)
            session.run(None, {value.name: given[value.name] for value in session.inputs})

    return read


def genai_reader(folder: Path, threads: int) -> Reader:
    config = onnxruntime_genai.Config(str(folder))
    config.overlay(json.dumps({"model": {"decoder": {"session_options": {"intra_op_num_threads": threads}}}}))
    model = onnxruntime_genai.Model(config)
    settings = onnxruntime_genai.GeneratorParams(model)
    settings.set_search_options(max_length=PROMPT + 2 * ANSWER)
    generators: list[Any] = []

    def read(count: int, before: int) -> None:
        if before == 0:
            generators[:] = [onnxruntime_genai.Generator(model, settings)]
        generators[0].append_tokens(np.arange(FIRST_ID, FIRST_ID + count, dtype=np.int32))

    return read


def onnxruntime_reader(path: Path, threads: int) -> Reader:
    """Of optimum's decoder, whose caches pass through the caller."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(path, options)
    pasts = [value for value in session.get_inputs() if value.name.startswith("past")]
    presents = [value.name.replace("past_key_values", "present") for value in pasts]
    caches: dict[str, Any] = {}

    def read(count: int, before: int) -> None:
        if before == 0:
            caches.update({value.name: np.zeros((1, value.shape[1], 0, value.shape[3]), np.float16) for value in pasts})
        given = feed(list(range(FIRST_ID, FIRST_ID + count)), before)
        given["attention_mask"] = np.ones((1, before + count), np.int64)
        caches.update(zip(list(caches), session.run(["logits", *presents], given | caches)[1:], strict=True))

    return read


def llama_reader(path: Path, threads: int) -> Reader:
    settings = llama_cpp.llama_context_default_params()
    settings.n_ctx = settings.n_batch = 2048
    settings.n_threads = settings.n_threads_batch = threads
    model = llama_cpp.llama_model_load_from_file(bytes(path), llama_cpp.llama_model_default_params())
    context = llama_cpp.llama_init_from_model(model, settings)
    ids = (llama_cpp.llama_token * PROMPT)(*range(FIRST_ID, FIRST_ID + PROMPT))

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


def convert(decoder: Decoder, target: Path, *, quantize: bool, cache: Literal["fp32", "fp16", "int8"]) -> Path:
    source = target.with_name("decoder.onnx")
    decoder.save(source)
    if quantize:
        linnet.quantize(source, target, mode="int4", state="auto", cache=cache, check=False)
    else:
        linnet.convert(source, target, state="auto", cache=cache, check=False)
    return target


def print_perplexities(config: dict[str, Any], weights: Weights, q4_0: Path, text: Path) -> None:
    """llama.cpp's weights run in Linnet's float arithmetic, so they lose nothing to rounded activations."""
    ids = AutoTokenizer.from_pretrained(REPOSITORY)(text.read_text(encoding="utf-8-sig")).input_ids
    stored = {tensor.name: tensor for tensor in gguf.GGUFReader(q4_0).tensors}
    rounded = {
        name: gguf.dequantize(stored[theirs].data, stored[theirs].tensor_type).reshape(weights[name].shape)
        for name, theirs in tensor_names(config, weights).items()
    }
    rows = [["Weights", "Cache", "Perplexity"]]
    for name, own in {"float32": weights, "Q4_0": rounded, "int4": weights}.items():
        for cache in CACHES if name == "int4" else CACHES[:1]:
            decoder = Decoder(config, own, all_logits=True)
            path = convert(decoder, q4_0.with_name("scored.lnt"), quantize=name == "int4", cache=cache)
            rows.append([name, cache, f"{perplexity(path, ids):.2f}"])
    print(markdown(rows))


def print_speeds(engines: dict[str, Callable[[int], Reader]]) -> None:
    """Linnet comes first."""
    rows = [["Tokens a second", *engines, "Lead"]]
    for threads in (1, 2):
        best = speeds([start(threads) for start in engines.values()])
        for task, mine, *others in zip(("Prompt", "Decode"), *best, strict=True):
            rates = [f"{rate:.0f}" for rate in (mine, *others)]
            rows.append([f"{task}, {threads} thread(s)", *rates, f"{mine / max(others):.2f}"])
    print(markdown(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the models; those that are there already are kept")
    parser.add_argument("--text", type=Path, help="measure the perplexity on this text, and not the speed")
    parser.add_argument("--genai", type=Path, help="what GenAI's builder makes with -p int4 -e cpu")
    parser.add_argument("--q4f16", type=Path, help="a folder with onnx/model_q4f16.onnx, to time beside ONNX Runtime")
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
    ours = options.folder / "int4.lnt"
    if not ours.exists():
        write_folder(REPOSITORY, options.folder / "source")
        linnet.quantize(options.folder / "source", ours, mode="int4")
    engines = {"Linnet": partial(linnet_reader, ours), "llama.cpp": partial(llama_reader, theirs)}
    print_speeds({**engines, **({"GenAI": partial(genai_reader, options.genai)} if options.genai else {})})
    print(f"Linnet's file has {ours.stat().st_size / 1e6:.1f} MB, and llama.cpp's {theirs.stat().st_size / 1e6:.1f}.")
    peak = peak_megabytes("generate", ours, "--prompt", " bird" * PROMPT, "--max-tokens", ANSWER)
    print(f"`linnet generate` peaks at {peak:.0f} MB.")
    if options.q4f16:
        narrow, source = options.folder / "q4f16.lnt", options.q4f16 / "onnx/model_q4f16.onnx"
        linnet.convert(options.q4f16, narrow, variant="q4f16")
        print_speeds({"Linnet": partial(linnet_reader, narrow), "ONNX Runtime": partial(onnxruntime_reader, source)})


if __name__ == "__main__":
    main()
