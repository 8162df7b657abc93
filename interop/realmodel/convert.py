"""Writes SmolLM2 or SmolLM3 from Hugging Face as GGUF.

conda-forge's llama.cpp has no converter. This one covers what these two need:
bfloat16 weights, tied embeddings and a byte-level BPE vocabulary.

Usage: convert.py MODEL_NAME OUT.gguf
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import numpy.typing as npt
import safetensors
from huggingface_hub import hf_hub_download

Weights = npt.NDArray[np.float32]

# By model type, which is also llama.cpp's name for the architecture: how text is split, and the files of weights.
FAMILIES = {
    "llama": ("smollm", ["model.safetensors"]),
    "smollm3": ("smaug-bpe", ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"]),
}


def describe(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    """Records the shape of the network."""
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])


def add_vocabulary(writer: gguf.GGUFWriter, tokenizer: dict[str, Any], splitter: str) -> None:
    """Records the tokens in the order of their ids, and the merges."""
    added = {token["content"]: token for token in tokenizer["added_tokens"]}
    ids: dict[str, int] = tokenizer["model"]["vocab"] | {text: token["id"] for text, token in added.items()}
    tokens = sorted(ids, key=ids.__getitem__)
    kinds = [gguf.TokenType.NORMAL] * len(tokens)
    for token in added.values():
        kinds[token["id"]] = gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitter)
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_add_bos_token(False)


def read_weights(model: str, files: list[str]) -> Iterator[tuple[str, Weights]]:
    """Yields each tensor. NumPy has no bfloat16, which is the upper half of a float32."""
    for file in files:
        path = Path(hf_hub_download(model, file))
        for name, tensor in safetensors.deserialize(path.read_bytes()):  # type: ignore[no-untyped-call]
            if tensor["dtype"] != "BF16":
                sys.exit(f"{name} is {tensor['dtype']}, and only BF16 weights can be converted")
            bits = np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16
            yield name, bits.view(np.float32).reshape(tensor["shape"])


def interleave(weights: Weights, heads: int) -> Weights:
    """Reorders each head's rows: llama.cpp rotates neighbours, transformers rotates halves."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def convert(model: str, out: Path) -> None:
    """Downloads the model and writes it with 16-bit matrices."""
    config, tokenizer = (
        json.loads(Path(hf_hub_download(model, name)).read_bytes()) for name in ("config.json", "tokenizer.json")
    )
    splitter, files = FAMILIES[config["model_type"]]
    writer = gguf.GGUFWriter(out, config["model_type"])
    writer.add_name(model)
    describe(writer, config)
    add_vocabulary(writer, tokenizer, splitter)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, stored in read_weights(model, files):
        heads = rotated.get(name.split(".")[-2])
        weights = interleave(stored, heads) if heads else stored
        known = names.get_name(name, try_suffixes=[".weight"]) or sys.exit(f"{name} is not part of a Llama model")
        writer.add_tensor(known, weights.astype(np.float16) if weights.ndim > 1 else weights)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    convert(sys.argv[1], Path(sys.argv[2]))
