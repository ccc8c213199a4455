"""Writes SmolLM3 as a GGUF file. Ollama can run that architecture, but cannot convert it."""

import json
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  It teaches NumPy the bfloat16 that the weights are stored in.
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

ARCHITECTURE = gguf.MODEL_ARCH.SMOLLM3


def convert(folder: Path) -> Path:
    """From the publisher's files in this folder, to a file beside them."""
    config = json.loads((folder / "config.json").read_bytes())
    path = folder / "model.gguf"
    writer = gguf.GGUFWriter(path, gguf.MODEL_ARCH_NAMES[ARCHITECTURE])
    _add_shape(writer, config)
    _add_tokenizer(writer, json.loads((folder / "tokenizer.json").read_bytes()), config)
    for shard in sorted(folder.glob("*.safetensors")):
        _add_weights(writer, shard, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_vocab_size(config["vocab_size"])


def _add_tokenizer(writer: gguf.GGUFWriter, tokenizer: dict[str, Any], config: dict[str, Any]) -> None:
    tokens = {number: (text, gguf.TokenType.NORMAL) for text, number in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = (added["content"], kind)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("llama-bpe")
    writer.add_token_list([tokens[number][0] for number in sorted(tokens)])
    writer.add_token_types([tokens[number][1] for number in sorted(tokens)])
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _add_weights(writer: gguf.GGUFWriter, shard: Path, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(ARCHITECTURE, config["num_hidden_layers"])
    with safe_open(shard, "numpy") as tensors:
        for theirs in tensors.keys():  # noqa: SIM118  It is no dict.
            name = names.get_name(theirs, try_suffixes=(".weight",))
            assert name
            weights = tensors.get_tensor(theirs).astype(np.float32)
            if name.endswith("attn_q.weight"):
                weights = _interleaved(weights, config["num_attention_heads"])
            elif name.endswith("attn_k.weight"):
                weights = _interleaved(weights, config["num_key_value_heads"])
            precision = _precision(name, weights)
            writer.add_tensor(name, gguf.quantize(weights, precision), raw_dtype=precision)


def _interleaved(weights: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Hugging Face keeps the halves of each rotated pair apart, and GGUF keeps them side by side."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def _precision(name: str, weights: NDArray[np.float32]) -> gguf.GGMLQuantizationType:
    if weights.ndim == 1:
        return gguf.GGMLQuantizationType.F32
    # The embeddings are the output layer too, where coarse steps would blur the choice of a token.
    return gguf.GGMLQuantizationType.Q8_0 if name == "token_embd.weight" else gguf.GGMLQuantizationType.Q4_0
