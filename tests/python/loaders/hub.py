"""Hugging Face's imagefolder, with a table of metadata."""
import os

from . import tables
from .trial import Loaded

os.environ.update(HF_HUB_OFFLINE="1", HF_DATASETS_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1")

import datasets  # noqa: E402

datasets.disable_progress_bars()
datasets.logging.set_verbosity(datasets.logging.CRITICAL)


def write(rng):
    files, rows = tables.table(rng, "file_name")
    files["metadata.csv"] = tables.spoil(rng, files, rows)
    return {f"train/{name}": content for name, content in files.items()}, ["metadata.csv"]


def load(root):
    dataset = datasets.load_dataset("imagefolder", data_dir=str(root), cache_dir=str(root.parent / "cache"))["train"]
    if not all(sample["image"].size for sample in dataset):
        return Loaded(stopped="no image")
    loaded = tables.judge_boxes(dataset.remove_columns("image").to_pandas())
    return tables.with_lost_rows(loaded, len(dataset), root / "train/metadata.csv")
