"""Writes a Llama-style checkpoint as an ONNX decoder for one sequence, with its KV cache as inputs and outputs.

python llama_onnx.py HuggingFaceTB/SmolLM2-135M-Instruct model.onnx

With a folder in the place of the file, the tokenizer and the settings go there too, for `linnet convert FOLDER`.
PyTorch's exporter gives a file that Linnet takes just as well. This one needs no PyTorch.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  It teaches NumPy the checkpoint's bfloat16.
import numpy as np
import onnx
from huggingface_hub import hf_hub_download, snapshot_download
from numpy.typing import ArrayLike, NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

Weights = dict[str, NDArray[np.float32]]


def download(repository: str) -> tuple[dict[str, Any], Weights]:
    """The configuration and the weights."""
    config = json.loads(Path(hf_hub_download(repository, "config.json")).read_bytes())
    if config.get("model_type") != "llama" or config.get("rope_scaling") or config.get("attention_bias"):
        raise SystemExit(f"error: {repository} is not a plain Llama model; export it with PyTorch")
    stored = load_file(hf_hub_download(repository, "model.safetensors"))
    return config, {name: tensor.astype(np.float32) for name, tensor in stored.items()}


class Decoder:
    """Builds the graph. Tensors are their names."""

    def __init__(self, config: dict[str, Any], weights: Weights, *, all_logits: bool = False) -> None:
        """It gives the logits after the last token, or with `all_logits` those after each."""
        self.config, self.weights = config, weights
        self.heads, self.groups = config["num_attention_heads"], config["num_key_value_heads"]
        self.width = config["hidden_size"] // self.heads
        self.graph = helper.make_graph([], "decoder", [], [])
        for name in ("input_ids", "position_ids"):
            self.graph.input.append(helper.make_tensor_value_info(name, TensorProto.INT64, [1, "new"]))
        self.graph.output.append(helper.make_tensor_value_info("logits", TensorProto.FLOAT, [1, None, None]))

        frequencies = config["rope_theta"] ** -(np.arange(0, self.width, 2) / self.width)
        positions = self.op("Cast", self.op("Unsqueeze", "position_ids", self.constant([2])), to=TensorProto.FLOAT)
        angles = self.op("Mul", positions, self.constant(frequencies.astype(np.float32)))
        self.angles = self.op("Cos", angles), self.op("Sin", angles)

        embeddings = self.constant(weights["model.embed_tokens.weight"])
        x = self.op("Gather", embeddings, "input_ids")
        for layer in range(config["num_hidden_layers"]):
            x = self.feed_forward(self.attend(x, layer), f"model.layers.{layer}")
        if not all_logits:
            x = self.op("Gather", x, self.constant([-1]), axis=1)
        head = embeddings if config.get("tie_word_embeddings") else self.constant(weights["lm_head.weight"])
        operands = [self.normalize(x, "model.norm"), self.op("Transpose", head)]
        self.graph.node.append(helper.make_node("MatMul", operands, ["logits"], "lm_head"))

    def constant(self, value: ArrayLike) -> str:
        name = f"c{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def op(self, op_type: str, *inputs: str, **attributes: Any) -> str:
        output = f"t{len(self.graph.node)}"
        self.graph.node.append(helper.make_node(op_type, inputs, [output], **attributes))
        return output

    def project(self, x: str, name: str) -> str:
        return self.op("MatMul", x, self.constant(self.weights[f"{name}.weight"].T), name=name)

    def normalize(self, x: str, name: str) -> str:
        scale = self.constant(self.weights[f"{name}.weight"])
        return self.op("RMSNormalization", x, scale, epsilon=self.config["rms_norm_eps"])

    def attend(self, x: str, layer: int) -> str:
        normal = self.normalize(x, f"model.layers.{layer}.input_layernorm")
        q, k, v = (self.project(normal, f"model.layers.{layer}.self_attn.{part}_proj") for part in "qkv")
        q = self.op("RotaryEmbedding", q, *self.angles, num_heads=self.heads)
        k = self.op("RotaryEmbedding", k, *self.angles, num_heads=self.groups)
        past, present = ([f"{time}.{layer}.{part}" for part in ("key", "value")] for time in ("past", "present"))
        for values, names, length in ((self.graph.input, past, "past"), (self.graph.output, present, "total")):
            shape = [1, self.groups, length, self.width]
            values.extend(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in names)
        y = self.op("Attention", q, k, v, "", *past, is_causal=1, q_num_heads=self.heads, kv_num_heads=self.groups)
        self.graph.node[-1].output.extend(present)
        return self.op("Add", x, self.project(y, f"model.layers.{layer}.self_attn.o_proj"))

    def feed_forward(self, x: str, name: str) -> str:
        normal = self.normalize(x, f"{name}.post_attention_layernorm")
        gate, up = (self.project(normal, f"{name}.mlp.{part}_proj") for part in ("gate", "up"))
        hidden = self.op("Mul", self.op("Mul", gate, self.op("Sigmoid", gate)), up)
        return self.op("Add", x, self.project(hidden, f"{name}.mlp.down_proj"))

    def save(self, path: Path) -> None:
        """The weights go beside it, since one ONNX file holds at most 2 GiB."""
        data = path.with_name(f"{path.name}.data")
        data.unlink(missing_ok=True)
        model = helper.make_model(self.graph, opset_imports=[helper.make_opsetid("", 23)], ir_version=11)
        onnx.save(model, path, save_as_external_data=True, location=data.name)


def write_folder(repository: str, folder: Path) -> None:
    snapshot_download(repository, local_dir=folder, allow_patterns=["*config.json", "tokenizer.json", "*.jinja"])
    Decoder(*download(repository)).save(folder / "model.onnx")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository")
    parser.add_argument("target", type=Path)
    options = parser.parse_args()
    if options.target.suffix == ".onnx":
        Decoder(*download(options.repository)).save(options.target)
    else:
        write_folder(options.repository, options.target)


if __name__ == "__main__":
    main()
