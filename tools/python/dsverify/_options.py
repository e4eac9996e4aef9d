"""The keywords of each command, for type checkers. Each is the flag of the same name, and None leaves it out."""

import os
from collections.abc import Callable, Iterable
from typing import Literal, TypedDict

Path = str | os.PathLike[str]
Several = str | Iterable[str] | None
# A function is given the bytes that have been read, and those that there are to read.
Progress = bool | Literal["auto", "always", "never"] | Callable[[int, int], object] | None


class _Scratch(TypedDict, total=False):
    tmp_dir: Path | None


class _Common(_Scratch, total=False):
    strict: bool
    ignore: Several
    direct: bool
    list_bad: Path | None
    progress: Progress
    threads: int | None


class _Described(TypedDict, total=False):
    description: Path | None


class _SampleRules(_Described, total=False):
    classes: int | None
    shape: str | None


class _Decoding(_SampleRules, total=False):
    decode: bool
    no_leaks: bool


class _Memory(TypedDict, total=False):
    batch: int | None
    resize: str | None
    dtype: Literal["uint8", "float16", "float32"] | None
    gpu_memory: str | int | None
    activation_factor: float | None
    model: Path | None
    subdivisions: int | None


class _Pins(TypedDict, total=False):
    manifest: Path | None
    expect_id: Several
    expect_manifest: Several
    signers: Path | None


class _Checking(_Common, _Decoding, _Memory, _Pins, total=False):
    no_manifest: bool
    quick: bool
    records: bool
    hash: Literal["sha256", "xxh3"] | None
    gpu: bool
    device: int | None
    only: Several
    sample: str | None
    seed: int | None
    max_age: str | None
    fail_fast: bool


class CheckOptions(_Checking, total=False):
    cached: bool
    shard: str | None
    resend: Path | None
    html: Path | None


class RunOptions(_Checking, total=False):
    no_cache: bool
    discard: bool
    watch: bool
    grace: str | None
    quiet: bool


class ManifestOptions(_Common, _Decoding, total=False):
    output: Path | None
    overwrite: bool
    update: bool
    list: Path | None
    exclude: Several
    include: Several
    sign: Path | None


class InspectOptions(_Common, _Described, _Memory, total=False):
    html: Path | None


class DescribeOptions(_Scratch, _Described, total=False):
    write: bool


class DiffOptions(_Scratch, total=False):
    list: Path | None


class UndoOptions(_Common, total=False):
    dry_run: bool
    discard: bool


class SyncOptions(UndoOptions, _Pins, total=False):
    pass


class RepairOptions(UndoOptions, total=False):
    manifest: Path | None


class SalvageOptions(_Common, _Described, total=False):
    manifest: Path | None
    no_manifest: bool
    keep_keys: bool


class CleanOptions(_Common, _SampleRules, total=False):
    no_leaks: bool
    dry_run: bool
    sign: Path | None
