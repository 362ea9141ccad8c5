"""Writes the same two rows to FOLDER in each form that pyarrow saves, for FormatsTest to read."""

import sys
from pathlib import Path

import pyarrow
from pyarrow import feather, ipc, parquet

TABLE = pyarrow.table(
    {
        "prompt": [[{"role": "user", "content": "Add 1 and 2."}], [{"role": "user", "content": "Halve 0.2."}]],
        "reward_model": [{"ground_truth": "3"}, {"ground_truth": "0.1"}],
        "data_source": pyarrow.array(["sums", "sums"]).dictionary_encode(),
        "weight": pyarrow.array([0.1, float("nan")], pyarrow.float32()),
        "count": pyarrow.array([200, None], pyarrow.uint8()),
        "tags": pyarrow.array([["a", None], []], pyarrow.large_list(pyarrow.large_string())),
        "notes": pyarrow.array([[("k", 1)], []], pyarrow.map_(pyarrow.string(), pyarrow.int64())),
    }
)

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    with ipc.new_stream(folder / "stream.arrow", TABLE.schema) as stream:
        stream.write_table(TABLE, max_chunksize=1)
    feather.write_feather(TABLE, folder / "lz4.feather", compression="lz4")
    feather.write_feather(TABLE, folder / "zstd.arrow", compression="zstd")
    parquet.write_table(TABLE, folder / "snappy.parquet")
