"""Replays recorded calls of Whetstone's TorchScript under this machine's PyTorch, of whatever version.

If CALLS does not exist, it is first recorded on the CPU, which needs Java and the built jar. So record on one
machine, and copy the file and this folder to one with a GPU.

On cuda, attention is flash attention, and every result that Java read must agree with the record. The device meta
has shapes but no numbers, so it needs no GPU: there, a tensor made on another device or a copy to the host fails.
"""

import argparse
import base64
import gzip
import io
import json
import sys
import zipfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import harness
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

MODELS = harness.ROOT / "model/src/test/resources/models"
# Small random models, and the LoRA rank that each is trained with.
CASES = {"llama": 0, "mistral": 4, "olmo2": 0, "qwen2-yarn": 4}
# Of a result's length. bfloat16 rounds differently on each device, and a wrong kernel or layout is off by about 1.
TOLERANCE = 0.05
TYPES = {"int": torch.int32, "long": torch.int64, "float": torch.float32, "double": torch.float64}


class OnOneDevice(TorchDispatchMode):  # type: ignore[misc]
    """Refuses every operator that takes or makes a tensor elsewhere, except for constants."""

    def __init__(self, device: str) -> None:
        super().__init__()
        self.device = device

    def __torch_dispatch__(self, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = operator(*args, **(kwargs or {}))
        for item in tree_leaves((args, kwargs, result)):
            if isinstance(item, torch.Tensor) and item.dim() > 0 and item.device.type != self.device:
                sys.exit(f"{operator} has a tensor on {item.device}.")
        return result


def compile_class(source: str) -> Any:
    """Loads the source from the smallest saved module, as Torch.java does."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("module/version", "3\n")
        files.writestr("module/code/__torch__.py", source)
        files.writestr("module/constants.pkl", b"\x80\x02).")
        files.writestr("module/data.pkl", b"\x80\x02c__torch__\nModel\n)\x81}(X\x08\0\0\0training\x89ub.")
    archive.seek(0)
    return torch.jit.load(archive)


def replay(events: list[harness.Row], device: str) -> dict[str, float]:
    """The largest error of each method whose results were read."""
    module = compile_class(events[0]["source" if device == "cpu" else "flash_source"])
    values: dict[int, Any] = {}
    methods: dict[int, str] = {}
    errors: dict[str, float] = defaultdict(float)

    def argument(given: Any) -> Any:
        match given:
            case list():
                return [argument(item) for item in given]
            case {"value": number}:
                return values[number]
            case {"bytes": text}:
                return torch.frombuffer(bytearray(base64.b64decode(text)), dtype=torch.uint8).to(device)
            case {"numbers": numbers, "type": name, "shape": shape}:
                numbers = list(map(float, numbers)) if TYPES[name].is_floating_point else numbers
                return torch.tensor(numbers, dtype=TYPES[name]).view(shape).to(device)
        return given

    for event in events[1:]:
        if "call" in event:
            arguments = argument(event["arguments"])
            with torch.no_grad(), OnOneDevice(device):
                result = getattr(module, event["call"])(*arguments)
            # A Python dictionary or list would reach the next call as a copy, and lose what that call puts in it.
            if isinstance(result, dict):
                result = torch._C.ScriptDict(result or {"": torch.empty(0)})
                if "" in result:
                    del result[""]
            elif isinstance(result, list):
                result = torch._C.ScriptList([*result, torch.empty(0)])
                result.pop()
            values[event["result"]], methods[event["result"]] = result, event["call"]
        else:
            method, actual = methods[event["read"]], values[event["read"]]
            expected = torch.tensor(event["numbers"], dtype=torch.float64).view(actual.shape)
            errors[method] = max(errors[method], 0 if device == "meta" else error(method, actual.cpu(), expected))
    return errors


def error(method: str, actual: torch.Tensor, expected: torch.Tensor) -> float:
    if method == "sample":
        # Rounding may tip a draw to the next token. Later calls are fed the recorded one all the same.
        alike = actual[0] == expected[0]
        actual, expected = actual[1] * alike, expected[1] * alike
    return float(((actual - expected).norm() / expected.norm().clamp_min(1e-9)).nan_to_num(1e9))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("calls", type=Path, help="the record, a .json.gz file")
    parser.add_argument("--device", choices=["cuda", "meta", "cpu"], default="cuda")
    parser.add_argument("--classpath", default=harness.CLASSPATH)
    given = parser.parse_args()
    if not given.calls.exists():
        record = {
            name: harness.java(given.classpath, "CallRecorder", {"model": str(MODELS / name), "lora_rank": rank})
            for name, rank in CASES.items()
        }
        given.calls.write_bytes(gzip.compress(json.dumps(record).encode()))
    worst = 0.0
    with torch.jit.optimized_execution(False):
        for name, events in json.loads(gzip.decompress(given.calls.read_bytes())).items():
            errors = replay(events, given.device)
            worst = max(worst, *errors.values())
            figures = "".join(f", {method} off by {value:.1e}" for method, value in errors.items())
            calls = sum("call" in event for event in events)
            print(f"{name}: {calls} calls on {given.device}{figures if given.device != 'meta' else ''}", flush=True)
    if worst > TOLERANCE:
        sys.exit(f"A result is off by {worst:.2g} of its length, and at most {TOLERANCE} is rounding.")


if __name__ == "__main__":
    main()
