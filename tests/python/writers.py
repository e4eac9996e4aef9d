"""Each format's own writer and reader, as a service to the C++ tests.

A request is a line of JSON: the name of a function here, a path, and options. The answer is a line too.
Records are the files of a folder, in order of name.
"""

import ctypes
import hashlib
import importlib.util
import io
import json
import os
import struct
import sys
import types
import zipfile
from pathlib import Path
from unittest import mock


class Unseekable(io.BytesIO):
    """Makes zipfile put the sizes after the data."""

    def seek(self, *_):
        raise OSError


def write_zip(path, records, method=zipfile.ZIP_STORED, streamed=False, zip64=False, comment="", folders=False):
    out = Unseekable() if streamed else io.BytesIO()
    limit = 0 if zip64 else zipfile.ZIP64_LIMIT
    with mock.patch.object(zipfile, "ZIP64_LIMIT", limit), zipfile.ZipFile(out, "w", method) as archive:
        archive.comment = comment.encode()
        if folders:
            archive.writestr("folder/", b"")
        for name, value in records.items():
            with archive.open(name, "w", force_zip64=zip64) as member:
                member.write(value)
    path.write_bytes(out.getvalue())


def read_zip(path):
    with zipfile.ZipFile(path) as archive:
        return [(member.filename, archive.read(member)) for member in archive.infolist()]


def table_of(records, shape):
    """The images in one of the shapes that tables have them in, and a label."""
    import pyarrow as pa

    values = list(records.values())
    labels = pa.array([i % 3 for i in range(len(values))], pa.int64())
    struct_type = pa.struct([("bytes", pa.binary()), ("path", pa.string())])
    structs = [{"bytes": value, "path": name} for name, value in records.items()]
    image = {"_type": "Image"}
    columns, feature = {
        "hub": lambda: (pa.array(structs, struct_type), image),
        "lists": lambda: (
            pa.array([[each, None, each] for each in structs], pa.list_(struct_type)),
            {"feature": image, "_type": "List"},
        ),
        "elsewhere": lambda: (pa.array([{"bytes": None, "path": name} for name in records], struct_type), image),
        "binary": lambda: (pa.array(values, pa.binary()), None),
        "large": lambda: (pa.array([[value] for value in values], pa.large_list(pa.large_binary())), None),
        "views": lambda: (pa.array(values, pa.binary_view()), None),
    }[shape]()
    table = pa.table({"image": columns, "label": labels})
    features = {"image": feature, "label": {"names": ["a", "b", "c"], "_type": "ClassLabel"}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    return table.replace_schema_metadata(metadata) if feature else table


def with_labels(table, labels):
    import pyarrow as pa

    return table.set_column(1, "label", pa.array(labels)) if labels else table


def with_other_types(table, for_parquet):
    import datetime
    import decimal

    import pyarrow as pa

    rows = range(len(table))

    def some(make, kind=None):
        return pa.array([None if i % 4 == 1 else make(i) for i in rows], kind)

    others = [
        some(lambda i: i % 2 == 0),
        some(lambda i: None),
        some(float, pa.float32()),
        some(int, pa.uint8()),
        some(decimal.Decimal, pa.decimal128(20, 2)),
        some(lambda i: datetime.date(2020, 1, 1)),
        some(lambda i: datetime.datetime(2020, 1, 1)),
        some(lambda i: datetime.time(1), pa.time32("s")),
        some(lambda i: b"abc", pa.binary(3)),
        some(lambda i: "text" * i),
        some(str).dictionary_encode(),
        some(lambda i: [[1.0] * i, [], None]),
        pa.array([[i, i] for i in rows], pa.list_(pa.int16(), 2)),
        some(lambda i: [("a", i)], pa.map_(pa.string(), pa.int32())),
        some(lambda i: {"a": {"b": [i]}, "c": None}),
    ]
    if not for_parquet:
        kinds = pa.array([0 for _ in rows], pa.int8())
        others += [
            pa.UnionArray.from_sparse(kinds, [some(int), some(str)]),
            pa.UnionArray.from_dense(kinds, pa.array(rows, pa.int32()), [some(int)]),
            pa.RunEndEncodedArray.from_arrays([len(table)], ["same"]),
            some(lambda i: [i], pa.list_view(pa.int32())),
            some(lambda i: "text" * i, pa.string_view()),
            some(lambda i: (1, 2, 3), pa.month_day_nano_interval()),
        ]
    # They come first, so that a buffer that is miscounted takes the images with it.
    for number, column in enumerate(others):
        table = table.add_column(0, f"other{number}", column)
    return table


def write_parquet(path, records, shape="hub", other_types=False, labels=None, **options):
    import pyarrow.parquet as pq

    table = with_labels(table_of(records, shape), labels)
    defaults = {"compression": "none", "use_dictionary": False, "row_group_size": 4, "write_statistics": False}
    pq.write_table(with_other_types(table, True) if other_types else table, path, **(defaults | options))


def write_tiny_rows(path, _records, rows):
    import pyarrow as pa
    import pyarrow.parquet as pq

    pq.write_table(pa.table({"number": [i % 7 for i in range(rows)]}), path)


def read_parquet(path):
    import pyarrow.parquet as pq

    return [list(row.values()) for row in pq.ParquetFile(path).read().to_pylist()]


def write_arrow(path, records, shape="hub", other_types=False, as_file=False, rows_per_batch=4, **options):
    import pyarrow as pa

    table = table_of(records, shape)
    table = with_other_types(table, False) if other_types else table
    new = pa.ipc.new_file if as_file else pa.ipc.new_stream
    with new(str(path), table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, rows_per_batch)


def read_arrow(path):
    import pyarrow as pa

    content = path.read_bytes()
    table = (pa.ipc.open_file if content.startswith(b"ARROW1") else pa.ipc.open_stream)(content).read_all()
    table.validate(full=True)
    return [list(row.values()) for row in table.to_pylist()]


def write_tfrecord(path, records, compression="", payload="example"):
    import tensorflow as tf

    def of_bytes(*values):
        return tf.train.Feature(bytes_list=tf.train.BytesList(value=values))

    with tf.io.TFRecordWriter(str(path), compression) as writer:
        for number, (name, value) in enumerate(records.items()):
            label = tf.train.Feature(int64_list=tf.train.Int64List(value=[number % 3]))
            features = {"image/filename": of_bytes(name.encode()), "image/class/label": label}
            if payload == "sequence":
                steps = tf.train.FeatureLists(feature_list={"frames": {"feature": [of_bytes(value)] * 2}})
                message = tf.train.SequenceExample(context={"feature": features}, feature_lists=steps)
            else:
                message = tf.train.Example(features={"feature": features | {"image/encoded": of_bytes(value)}})
            writer.write(value if payload == "bare" else message.SerializeToString(deterministic=True))


def write_objects(path, records, objects, usual=None):
    """A table as Hugging Face has it, in which the last row has these objects. An empty image is a null."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    table = pa.table({"image": [{"bytes": value} if value else None for value in records.values()],
                      "objects": [usual] * (len(records) - 1) + [objects]})
    if path.suffix == ".parquet":
        return pq.write_table(table, path)
    with pa.ipc.new_stream(str(path), table.schema) as writer:
        writer.write_table(table)


def write_detections(path, records, sides, labels, names=(), height=24):
    """As TensorFlow's Object Detection API has them. Only the last record has boxes."""
    import tensorflow as tf

    with tf.io.TFRecordWriter(str(path)) as writer:
        for number, value in enumerate(records.values(), 1):
            features = {"image/encoded": {"bytes_list": {"value": [value]}}}
            if number == len(records):
                features["image/object/class/label"] = {"int64_list": {"value": labels}}
                features["image/object/class/text"] = {"bytes_list": {"value": [name.encode() for name in names]}}
                features["image/width"] = {"int64_list": {"value": [32]}}
                features["image/height"] = {"int64_list": {"value": [height]}}
                features |= {f"image/object/bbox/{side}": {"float_list": {"value": sides[side]}} for side in sides}
            writer.write(tf.train.Example(features={"feature": features}).SerializeToString())


def read_tfrecord(path):
    import tensorflow as tf

    compression = {".gz": "GZIP", ".zlib": "ZLIB"}.get(path.suffix, "")
    # The reader behind tf.data.TFRecordDataset, without the 50 ms that a pipeline takes for each file.
    return list(tf.compat.v1.io.tf_record_iterator(str(path), compression))


class RecordIo:
    """MXNet's library, called as its mxnet.recordio does. That module no longer imports beside NumPy."""

    @staticmethod
    def load():
        return ctypes.CDLL(str(Path(importlib.util.find_spec("mxnet").origin).with_name("libmxnet.so")))

    def __init__(self, path, role):
        self.library = self.load()
        self.role, self.handle = role, ctypes.c_void_p()
        self.check(getattr(self.library, f"MXRecordIO{role}Create")(bytes(path), ctypes.byref(self.handle)))

    def check(self, status):
        if status != 0:
            raise OSError("MXNet has refused the file")

    def call(self, name, *arguments):
        self.check(getattr(self.library, f"MXRecordIO{self.role}{name}")(self.handle, *arguments))

    def write(self, value):
        """Returns its offset."""
        self.call("Tell", ctypes.byref(offset := ctypes.c_size_t()))
        self.call("WriteRecord", value, ctypes.c_size_t(len(value)))
        return offset.value

    def read(self):
        self.call("ReadRecord", ctypes.byref(data := ctypes.c_void_p()), ctypes.byref(size := ctypes.c_size_t()))
        return ctypes.string_at(data, size.value) if data else None


def write_recordio(path, records, indexed=True, insightface=False, promised=None):
    def pack(key, labels, image=b""):
        if len(labels) == 1:
            return key, struct.pack("<IfQQ", 0, labels[0], key, 0) + image
        return key, struct.pack(f"<IfQQ{len(labels)}f", len(labels), 0, key, 0, *labels) + image

    count = len(records)
    if insightface:
        packed = [pack(i + 1, [i % 3, 1], value) for i, value in enumerate(records.values())]
        packed += [pack(0, [(promised or count) + 1, count + 2]), pack(count + 1, [1, count + 1])]
    else:
        packed = [pack(i, [i % 3], value) for i, value in enumerate(records.values())]
    writer = RecordIo(path, "Writer")
    index = "".join(f"{key}\t{writer.write(value)}\n" for key, value in packed)
    writer.call("Free")
    if indexed:
        path.with_suffix(".idx").write_text(index)


def read_recordio(path):
    reader = RecordIo(path, "Reader")
    try:
        return list(iter(reader.read, None))
    finally:
        reader.call("Free")


def mosaic():
    """Its MDS module, without the rest of the package, which needs PyTorch."""
    root = Path(importlib.util.find_spec("streaming").origin).parent if "streaming" not in sys.modules else None
    if root:
        for name, folder in {"streaming": root, "streaming.base": root / "base"}.items():
            sys.modules[name] = types.ModuleType(name)
            sys.modules[name].__path__ = [str(folder)]
        sys.modules.update({name: mock.MagicMock() for name in ("torch", "torch.distributed", "torch.utils.data")})
    return importlib.import_module("streaming.base.format.mds")


def write_mds(path, records, encoding="bytes", keep_index=False, **options):
    from PIL import Image

    options.setdefault("size_limit", None)
    out = path.parent / "being-written"
    with mosaic().MDSWriter(out=str(out), columns={"image": encoding, "label": "int", "name": "str"}, **options) as to:
        for number, (name, value) in enumerate(records.items()):
            image = value if encoding == "bytes" else Image.open(io.BytesIO(value))
            to.write({"image": image, "label": number % 3, "name": name})
    for file in out.iterdir():
        file.rename(path.parent / file.name)
    out.rmdir()
    if not keep_index:
        (path.parent / "index.json").unlink()


def read_mds(path):
    mds = mosaic()
    content = path.read_bytes()
    if path.suffix != ".mds":
        content = importlib.import_module("streaming.base.compression").decompress(path.suffix[1:], content)
    (plain := path.parent.parent / "plain.mds").write_bytes(content)
    count = int.from_bytes(content[:4], "little")
    columns = (["bytes", "int", "str"], ["image", "label", "name"], [None, 8, None])
    file = types.SimpleNamespace(basename=plain.name)
    reader = mds.MDSReader(str(plain.parent), None, *columns, None, [], file, count, None, None)
    return [reader[number] for number in range(count)]


def write_hdf5(path, _records, left_open=False, **options):
    import h5py

    with h5py.File(path, "w", **options) as file:
        file["images"] = [[1.0] * 100] * 10
        file.flush()
        file["later"] = [1.0] * 10_000
        unfinished = path.read_bytes()
    if left_open:
        path.write_bytes(unfinished)


def read_hdf5(path):
    import h5py

    with h5py.File(path) as file:
        return file["images"][:].tobytes()


def write_npy(path, _records, shape, dtype="<f4", fill=1, order="C", version=None):
    import numpy as np

    array = np.zeros(shape, [tuple(field) for field in dtype] if isinstance(dtype, list) else dtype, order)
    if array.dtype.kind in "biuf":
        array[...] = np.array(float(fill)).astype(array.dtype)
    with path.open("wb") as file:
        if path.suffix == ".npz":
            np.savez_compressed(file, image=array, depth=array[0])
        else:
            np.lib.format.write_array(file, array, version and (version, 0))


def read_npy(path):
    import numpy as np

    return np.load(path, allow_pickle=True).tolist()


def write_safetensors(path, _records):
    import numpy as np
    from safetensors.numpy import save_file

    tensors = {"a": np.ones((10, 30), "f2"), "b": np.ones(7, bool), "empty": np.ones((0, 3)), "one": np.array(1)}
    save_file(tensors, path, {"made by": "a test"})


def read_safetensors(path):
    from safetensors.numpy import load_file

    return sorted((name, array.tobytes()) for name, array in load_file(path).items())


def answer(request):
    function, path = globals()[request["function"]], Path(request["path"])
    if "records" in request:
        folder = Path(request["records"])
        files = sorted(file for file in folder.rglob("*") if file.is_file())
        function(path, {str(file.relative_to(folder)): file.read_bytes() for file in files}, **request["options"])
        return "written"
    try:
        return hashlib.sha256(repr(function(path)).encode()).hexdigest()
    except ImportError:
        raise
    except Exception:
        return "refused"


if __name__ == "__main__":
    # TensorFlow takes ten seconds to import until its bytecode is cached.
    sys.dont_write_bytecode = False
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    for line in sys.stdin:
        print(answer(json.loads(line)), flush=True)
