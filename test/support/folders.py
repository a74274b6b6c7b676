"""Small folders as publishers lay them out, with seeded weights."""

import json

from llama_onnx import Decoder

from harness import noise
from tracing import weights

CONFIG = {
    "hidden_size": 64,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "num_hidden_layers": 2,
    "rope_theta": 1000.0,
    "rms_norm_eps": 1e-5,
    "tie_word_embeddings": True,
    "max_position_embeddings": 400,
}
PROJECTIONS = {
    "self_attn": {"q": (64, 64), "k": (32, 64), "v": (32, 64), "o": (64, 64)},
    "mlp": {"gate": (96, 64), "up": (96, 64), "down": (64, 96)},
}
SPECIAL_TOKENS = ["<|im_start|>", "<|im_end|>"]
CHATML = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n{% endfor %}"
    "<|im_start|>assistant\n\n"
)


def llama(vocabulary_size, *, all_logits=False, ties=True):
    tensors = {"model.embed_tokens.weight": noise(vocabulary_size, 64), "model.norm.weight": noise(64)}
    for layer in (f"model.layers.{i}" for i in range(2)):
        for norm in ("input", "post_attention"):
            tensors[f"{layer}.{norm}_layernorm.weight"] = 1 + noise(64, seed=len(tensors)) / 4
        for part, shapes in PROJECTIONS.items():
            for name, shape in shapes.items():
                tensors[f"{layer}.{part}.{name}_proj.weight"] = weights(*shape, seed=len(tensors))
    tensors["lm_head.weight"] = 2 * weights(vocabulary_size, 64, seed=len(tensors))
    return Decoder(CONFIG | {"tie_word_embeddings": ties}, tensors, all_logits=all_logits)


def byte_tokenizer(special_tokens=SPECIAL_TOKENS):
    """The id of a byte is its value, and the special tokens follow."""
    hidden = [byte for byte in range(256) if byte <= 32 or 127 <= byte <= 160 or byte == 173]
    letters = [chr(256 + hidden.index(byte) if byte in hidden else byte) for byte in range(256)]
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": True}
    flags = {"special": True} | dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    return {
        "version": "1.0",
        "added_tokens": [{"id": 256 + i, "content": text} | flags for i, text in enumerate(special_tokens)],
        "pre_tokenizer": byte_level,
        "decoder": byte_level,
        "model": {"type": "BPE", "vocab": {letter: byte for byte, letter in enumerate(letters)}, "merges": []},
    }


def write_json(folder, **files):
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))


def chat_folder(folder, template=CHATML, **generation):
    """A decoder that writes bytes at random, and stops at <|im_end|>."""
    (folder / "onnx").mkdir(parents=True)
    llama(256 + len(SPECIAL_TOKENS), all_logits=True, ties=False).save(folder / "onnx/model.onnx")
    write_json(
        folder,
        config=CONFIG,
        generation_config={"eos_token_id": 257} | generation,
        tokenizer=byte_tokenizer(),
        tokenizer_config={"chat_template": template},
    )
    return folder
