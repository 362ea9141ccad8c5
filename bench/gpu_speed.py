"""Generation and GRPO updates on one GPU in bfloat16: Whetstone against transformers and PyTorch.

Both sides get one random model in the shape of Qwen2.5-1.5B, and the same prompts and lengths.
"""

import argparse
import gc
import json
import random
import statistics
import string
import time
from pathlib import Path
from typing import Any, NamedTuple

import harness
import peft
import random_model
import torch
from tokenizers import Tokenizer
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import AutoModelForCausalLM

ROLLOUTS = 8
# Prompts, and tokens in each response.
GENERATIONS = {"small": (8, 256), "medium": (32, 512), "large": (64, 1024)}


class Update(NamedTuple):
    prompts: int
    rollouts: int
    tokens: int
    lora_rank: int
    # Sequences in a micro-batch of the peer's. It is timed with each, and its best counts.
    peer_sizes: tuple[int, ...]
    peer_recomputes: bool = False
    prompt_tokens: int = 128
    # The first one warms up and is not counted.
    steps: int = 3


UPDATES = {
    "full-1k": Update(8, 8, 1024, 0, (4, 8)),
    "full-8k": Update(2, 4, 8192, 0, (1,)),
    "lora-1k": Update(8, 8, 1024, 16, (4, 8)),
    "full-32k": Update(1, 2, 32640, 0, (1,), peer_recomputes=True, steps=2),
}


def release() -> None:
    gc.collect()
    torch.cuda.empty_cache()


def questions(count: int) -> list[str]:
    rng = random.Random(1)
    return ["".join(rng.choices(string.ascii_lowercase, k=rng.randrange(64, 192))) for _ in range(count)]


def peer_generation(folder: Path, cases: list[tuple[int, int]]) -> list[float]:
    """Tokens a second in each case, with all rollouts in one batch."""
    model: Any = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.bfloat16).cuda().eval()
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.enable_padding(direction="left")
    paces = []
    for prompts, tokens in [(8, 16), *cases]:
        start = time.perf_counter()
        rows = tokenizer.encode_batch([question + "\n" for question in questions(prompts) for _ in range(ROLLOUTS)])
        model.generate(
            input_ids=torch.tensor([row.ids for row in rows], device="cuda"),
            attention_mask=torch.tensor([row.attention_mask for row in rows], device="cuda"),
            do_sample=True,
            top_k=0,
            min_new_tokens=tokens,
            max_new_tokens=tokens,
            pad_token_id=0,
        ).cpu()
        paces.append(len(rows) * tokens / (time.perf_counter() - start))
    return paces[1:]


def peer_update(folder: Path, case: Update) -> list[float]:
    """Seconds with the attention kernel that PyTorch picks, and with flash attention, which Whetstone has too.

    It is autocast over float32 weights, or LoRA on a bfloat16 base. No row is padded, so attention needs no mask.
    """
    dtype = torch.bfloat16 if case.lora_rank else torch.float32
    model: Any = AutoModelForCausalLM.from_pretrained(folder, dtype=dtype).cuda().train()
    if case.peer_recomputes:
        model.gradient_checkpointing_enable()
    if case.lora_rank:
        model = peft.get_peft_model(model, peft.LoraConfig(r=case.lora_rank, target_modules="all-linear"))
    trained = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(trained, lr=1e-6, betas=(0.9, 0.99), weight_decay=0, fused=True)
    count = case.prompts * case.rollouts
    weights = torch.tensor([[(-1) ** number / count / case.tokens] for number in range(count)], device="cuda")

    def backward(rows: torch.Tensor, weight: torch.Tensor) -> None:
        with torch.autocast("cuda", torch.bfloat16):
            logits = model(rows[:, :-1], use_cache=False, logits_to_keep=case.tokens).logits
        # In the logits' own type, as TRL computes them: float32 would take the peer more time and memory.
        log_chances = logits.log_softmax(-1)
        chosen = log_chances.gather(2, rows[:, -case.tokens :, None]).squeeze(2).float()
        with torch.no_grad():
            for some in log_chances.flatten(0, 1).split(4096):
                (some.exp() * some).sum(-1)
        del logits, log_chances
        ratio = torch.exp(chosen - chosen.detach())
        importance = torch.exp(chosen.detach() + 12).clamp_max(2)
        torch.sum(-importance * torch.minimum(ratio * weight, ratio.clamp(0.8, 1.2) * weight)).backward()

    def step(size: int) -> float:
        batch = torch.randint(model.config.vocab_size, (count, case.prompt_tokens + case.tokens), device="cuda")
        torch.cuda.synchronize()
        start = time.perf_counter()
        for rows, weight in zip(batch.split(size), weights.split(size), strict=True):
            backward(rows, weight)
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        torch.cuda.synchronize()
        return time.perf_counter() - start

    def seconds(size: int) -> float:
        return statistics.median([step(size) for _ in range(case.steps)][1:])

    best, size = min((seconds(size), size) for size in case.peer_sizes)
    with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
        return [best, seconds(size)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for the model")
    parser.add_argument("--case", action="append", choices=[*GENERATIONS, *UPDATES], help="may be repeated")
    parser.add_argument("--classpath", default=harness.CLASSPATH)
    parser.add_argument("--no-peer", action="store_true")
    given = parser.parse_args()
    chosen = given.case or [*GENERATIONS, *UPDATES]
    model = random_model.write("Qwen2.5-1.5B", given.work / "qwen-1.5b")
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}", flush=True)

    if cases := [GENERATIONS[name] for name in chosen if name in GENERATIONS]:
        batches = [
            {"prompts": questions(prompts), "rollouts": ROLLOUTS, "max_tokens": tokens}
            for prompts, tokens in [(9, 64), *cases]
        ]
        ours = harness.java(given.classpath, "GenerationTimer", {"model": str(model), "gpu": 0, "batches": batches})
        theirs = [None] * len(cases) if given.no_peer else peer_generation(model, cases)
        release()
        for (prompts, tokens), timed, peer in zip(cases, ours[1:], theirs, strict=True):
            pace = timed["tokens"] / timed["seconds"]
            figures = {"whetstone": round(pace), "peer": peer and round(peer), "ratio": peer and round(pace / peer, 2)}
            print(json.dumps({"rollouts": prompts * ROLLOUTS, "tokens": tokens} | figures), flush=True)

    for name in filter(UPDATES.__contains__, chosen):
        steps = harness.java(given.classpath, "UpdateTimer", UPDATES[name]._asdict() | {"model": str(model)})
        seconds = statistics.median(step["seconds"] for step in steps[1:])
        peers = [] if given.no_peer else peer_update(model, UPDATES[name])
        release()
        result = {
            "update": name,
            "whetstone": round(seconds, 3),
            "peer": [round(each, 3) for each in peers],
            "ratio": [round(each / seconds, 2) for each in peers],
            "used_and_planned_gib": [round(steps[-1][key] / 2**30, 1) for key in ("bytes", "planned_bytes")],
        }
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
