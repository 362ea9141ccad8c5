"""datatrove's MinHash and n-gram pipelines, on all cores, over a folder of JSONL with a question field."""

import os
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import harness
import numpy
from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.decont import NGramsDecontConfig, NGramsDecontFilter, NGramsDecontIndexer
from datatrove.pipeline.dedup import minhash
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import JsonlWriter
from datatrove.utils.hashing import create_hash_func
from datatrove.utils.word_tokenizers import load_word_tokenizer

WORKERS = os.cpu_count() or 1


def run(out: Path, name: str, steps: list[Any], tasks: int) -> None:
    logs = str(out / "logs" / name)
    LocalPipelineExecutor(steps, tasks=tasks, workers=min(WORKERS, tasks), logging_dir=logs, start_method="fork").run()


def reader(corpus: Path) -> Any:
    return JsonlReader(str(corpus), text_key="question", glob_pattern="*.jsonl")


def writer(folder: Path) -> Any:
    # Its default is gzip, which would only slow it down.
    return JsonlWriter(str(folder), compression=None)


def dedupe(corpus: Path, out: Path) -> None:
    signatures, buckets, removals = (str(out / name) for name in ("signatures", "buckets", "removals"))
    run(out, "signatures", [reader(corpus), minhash.MinhashDedupSignature(signatures)], WORKERS)
    run(out, "buckets", [minhash.MinhashDedupBuckets(signatures, buckets)], minhash.MinhashConfig().num_buckets)
    run(out, "clusters", [minhash.MinhashDedupCluster(buckets, removals)], 1)
    removal = minhash.MinhashDedupFilter(removals, exclusion_writer=writer(out / "dropped"))
    run(out, "filter", [reader(corpus), removal, writer(out / "kept")], WORKERS)


def decontam(corpus: Path, out: Path, data: Path) -> None:
    # By default it indexes only answers and their joins with questions, and would find no prompt at all.
    config = NGramsDecontConfig(find_query_ngrams=True)
    # The indexer's own run() downloads its benchmarks, so this calls only the method that hashes an item.
    indexer = SimpleNamespace(
        config=config, tokenizer=load_word_tokenizer("en"), hash_func=create_hash_func(config.hash_config)
    )
    hashes = {
        gram
        for item in harness.items(data)
        for gram in NGramsDecontIndexer.compute_hashes(indexer, item["answer"], item["question"])
    }
    (out / "index").mkdir(parents=True)
    numpy.array(list(hashes), dtype=config.hash_config.np_descr).tofile(out / "index" / "all.index.hashes")
    removal = NGramsDecontFilter(str(out / "index"), config, exclusion_writer=writer(out / "dropped"))
    run(out, "filter", [reader(corpus), removal, writer(out / "kept")], WORKERS)


if __name__ == "__main__":
    step, corpus_folder, out_folder, data_folder = sys.argv[1:]
    if step == "dedupe":
        dedupe(Path(corpus_folder), Path(out_folder))
    else:
        decontam(Path(corpus_folder), Path(out_folder), Path(data_folder))
