"""Prints, as JSON, what huggingface_hub makes of the hub that HF_ENDPOINT names."""

import hashlib
import json
import sys
from collections.abc import Callable
from pathlib import Path

from huggingface_hub import HfApi, HfFileSystem, get_hf_file_metadata, hf_hub_download, hf_hub_url
from huggingface_hub.errors import HfHubHTTPError

REPOSITORY = "acme/sums"


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def refusal(request: Callable[[], object]) -> str:
    try:
        request()
    except HfHubHTTPError as error:
        return type(error).__name__
    return ""


def main() -> None:
    system = HfFileSystem()
    files = {}
    for address in sys.argv[1:]:
        for path in system.find(address):
            place = system.resolve_path(path)
            cached = hf_hub_download(REPOSITORY, place.path_in_repo, repo_type="dataset", revision=place.revision)
            content = system.read_bytes(path)
            if Path(cached).read_bytes() != content:
                sys.exit(f"{path} differs between a download and a ranged read")
            files[f"hf://{path}"] = checksum(content)
    api = HfApi()
    readme = hf_hub_url(REPOSITORY, "README.md", repo_type="dataset")
    refusals = [
        refusal(lambda: api.dataset_info("acme/none")),
        refusal(lambda: api.dataset_info(REPOSITORY, revision="none")),
        refusal(lambda: get_hf_file_metadata(readme, token=False)),
    ]
    print(json.dumps({"files": files, "refusals": refusals}))


if __name__ == "__main__":
    main()
