# /// script
# dependencies = ["gguf", "huggingface-hub", "ml-dtypes", "numpy", "safetensors"]
# ///
"""Write a SmolLM2 checkpoint as a quantised GGUF file for Ollama or llama.cpp.

Its dependencies are not the project's, so run it as `uv run testbed/smollm2_gguf.py`.
"""

import argparse
import json
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)
import numpy as np
from huggingface_hub import snapshot_download
from safetensors import safe_open
from safetensors.numpy import load_file

FORMATS = {4: gguf.GGMLQuantizationType.Q4_0, 8: gguf.GGMLQuantizationType.Q8_0}


def add_tokenizer(out: gguf.GGUFWriter, folder: Path) -> None:
    spec = json.loads((folder / "tokenizer.json").read_text())
    vocab = spec["model"]["vocab"]
    special = {token["content"] for token in spec["added_tokens"]}
    tokens = sorted(vocab, key=vocab.get)
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokens)
    out.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    out.add_token_merges(
        [m if isinstance(m, str) else " ".join(m) for m in spec["model"]["merges"]]
    )
    out.add_bos_token_id(vocab["<|im_start|>"])
    out.add_eos_token_id(vocab["<|im_end|>"])
    out.add_add_bos_token(False)
    template = folder / "chat_template.jinja"
    out.add_chat_template(
        template.read_text()
        if template.exists()
        else json.loads((folder / "tokenizer_config.json").read_text())["chat_template"]
    )


def interleave_rotary(weight: np.ndarray, heads: int) -> np.ndarray:
    """Transformers keeps each head's rotary halves apart; GGUF pairs them up."""
    return weight.reshape(heads, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)


def lora_updates(folder: Path) -> dict[str, np.ndarray]:
    config = json.loads((folder / "adapter_config.json").read_text())
    parts = {
        k: v.astype(np.float32) for k, v in load_file(folder / "adapter_model.safetensors").items()
    }
    scale = config["lora_alpha"] / config["r"]
    updates = {}
    for key, down in parts.items():
        if "lora_A" in key:
            name = key.removeprefix("base_model.model.").replace(".lora_A", "")
            updates[name] = scale * parts[key.replace("lora_A", "lora_B")] @ down
    return updates


def convert(source: str, target: Path, adapter: Path | None, bits: int) -> None:
    updates = lora_updates(adapter) if adapter else {}
    folder = Path(source)
    if not folder.is_dir():
        folder = Path(snapshot_download(source, allow_patterns=["*.json", "model.safetensors"]))
    config = json.loads((folder / "config.json").read_text())
    heads, kv_heads = config["num_attention_heads"], config["num_key_value_heads"]
    out = gguf.GGUFWriter(target, "llama")
    out.add_block_count(config["num_hidden_layers"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(heads)
    out.add_head_count_kv(kv_heads)
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config.get("rope_parameters", config)["rope_theta"])
    add_tokenizer(out, folder)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    with safe_open(folder / "model.safetensors", "numpy") as tensors:
        for key in tensors.keys():  # noqa: SIM118
            weight = tensors.get_tensor(key).astype(np.float32) + updates.get(key, 0)
            if "q_proj" in key or "k_proj" in key:
                weight = interleave_rotary(weight, heads if "q_proj" in key else kv_heads)
            name = names.get_name(key, try_suffixes=(".weight",))
            if weight.ndim == 1:
                out.add_tensor(name, weight)
            else:
                # The embeddings double as the output layer, where rounding costs most.
                kind = FORMATS[8 if "embed_tokens" in key else bits]
                out.add_tensor(name, gguf.quantize(weight, kind), raw_dtype=kind)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a Hugging Face name or a folder")
    parser.add_argument("out", type=Path)
    parser.add_argument("--adapter", type=Path, help="a LoRA folder to merge in")
    parser.add_argument("--bits", type=int, choices=FORMATS, default=8)
    options = parser.parse_args()
    convert(options.model, options.out, options.adapter, options.bits)


if __name__ == "__main__":
    main()
