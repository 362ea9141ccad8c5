"""Writes a model with random bfloat16 weights, in the shape of a published one: random_model.py SHAPE FOLDER."""

import json
import math
import sys
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

# model_type, layers, hidden, intermediate, heads, key-value heads, vocabulary, and whether the head is tied.
SHAPES = {
    "SmolLM2-135M": ("llama", 30, 576, 1536, 9, 3, 49152, True),
    "Qwen2.5-1.5B": ("qwen2", 28, 1536, 8960, 12, 2, 151936, True),
    "Qwen2.5-7B": ("qwen2", 28, 3584, 18944, 28, 4, 152064, False),
}
CONTEXT = 32768
SHARD_BYTES = 2 << 30


def tokenizer(size: int) -> Tokenizer:
    """Reads a token for each byte. Half of the tokens that it can only write hold a comma."""
    names = sorted(pre_tokenizers.ByteLevel.alphabet())
    names += [f"w{number}" + "," * (number % 2) for number in range(len(names), size - 1)] + ["</s>"]
    result = Tokenizer(models.BPE({name: index for index, name in enumerate(names)}, []))
    result.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    result.decoder = decoders.ByteLevel()
    return result


def write(shape: str, folder: Path) -> Path:
    """Its last token is its EOS. A folder that is already whole is left as it is."""
    index = folder / "model.safetensors.index.json"
    if index.exists():
        return folder
    family, layers, hidden, intermediate, heads, kv_heads, vocabulary, tied = SHAPES[shape]
    config = transformers.AutoConfig.for_model(
        family,
        num_hidden_layers=layers,
        hidden_size=hidden,
        intermediate_size=intermediate,
        num_attention_heads=heads,
        num_key_value_heads=kv_heads,
        vocab_size=vocabulary,
        tie_word_embeddings=tied,
        max_position_embeddings=CONTEXT,
        eos_token_id=vocabulary - 1,
    )
    config.save_pretrained(folder)
    tokenizer(vocabulary).save(str(folder / "tokenizer.json"))
    # Looked up first, since importing it fails on the meta device.
    model_class = transformers.MODEL_FOR_CAUSAL_LM_MAPPING[type(config)]
    with torch.device("meta"):
        model: Any = model_class(config)

    # Drawing billions of numbers takes minutes, so tensors repeat a pool of a prime size, each from its own start.
    torch.manual_seed(0)
    pool = (0.02 * torch.randn(1_000_003)).bfloat16()
    files: dict[str, str] = {}
    shard: dict[str, torch.Tensor] = {}
    parameters = list(model.named_parameters())
    for number, (name, weight) in enumerate(parameters, 1):
        values = pool.roll(7919 * number).repeat(math.ceil(weight.numel() / len(pool)))[: weight.numel()]
        shard[name] = torch.ones_like(values) if "norm" in name else values.view(weight.shape)
        if number == len(parameters) or sum(tensor.nbytes for tensor in shard.values()) > SHARD_BYTES:
            file = f"model-{number:05}.safetensors"
            save_file(shard, folder / file, {"format": "pt"})
            files |= dict.fromkeys(shard, file)
            shard = {}
    index.write_text(json.dumps({"metadata": {}, "weight_map": files}))
    return folder


if __name__ == "__main__":
    write(sys.argv[1], Path(sys.argv[2]))
