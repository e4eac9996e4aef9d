"""Each format of one file, from its real writer, with the reader that judges it."""

import dataclasses
import io
from collections.abc import Callable
from fractions import Fraction

import av
import h5py
import hdf5plugin
import nibabel
import numpy as np
import OpenEXR
import pillow_heif
import pillow_jxl  # noqa: F401 - it registers itself
from PIL import Image, ImageSequence

from .kit import written

pillow_heif.register_heif_opener()
av.logging.set_level(None)


def picture(seed, size=(96, 64), mode="RGB"):
    coarse = np.random.default_rng(seed).integers(0, 256, (6, 8, 3), np.uint8)
    return Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC).convert(mode)


def photograph(seed):
    """It has the sharp detail that a near copy is known by."""
    coarse = np.random.default_rng(seed).integers(0, 256, (16, 24, 3), np.uint8)
    return Image.fromarray(coarse).resize((192, 128), Image.Resampling.NEAREST)


class Pipe(io.BytesIO):
    def seekable(self):
        return False


def clip(container, codec, frames=50, sound=None, options=None, seed=0, size=(96, 64), out=None, tuning=None):
    """At 25 frames a second."""

    def write(path):
        with av.open(out or path, "w", format=container, options=options or {}) as file:
            quiet = {"x265-params": "log-level=none"} if codec == "libx265" else {}
            video = file.add_stream(codec, rate=25, options={"g": "10"} | quiet | (tuning or {})) if codec else None
            audio = file.add_stream(sound, rate=48000) if sound else None
            if video:
                video.width, video.height = size
                video.pix_fmt = {"mjpeg": "yuvj420p", "rawvideo": "bgr24", "prores": "yuv422p10le"}.get(
                    codec, "yuv420p"
                )
            for i in range(frames):
                if video:
                    file.mux(video.encode(av.VideoFrame.from_image(picture(seed * frames + i, size))))
                if audio:
                    silence = av.AudioFrame.from_ndarray(np.zeros((1, 3840), np.int16), "s16", "stereo")
                    silence.sample_rate, silence.pts, silence.time_base = 48000, 1920 * i, Fraction(1, 48000)
                    file.mux(audio.encode(silence))
            for stream in filter(None, (video, audio)):
                file.mux(stream.encode())

    if out is None:
        return written("clip", write)
    write(None)
    return out.getvalue()


def packets(path):
    """The sizes of the packets of video that FFmpeg gets."""
    with av.open(str(path), metadata_errors="ignore") as file:
        return [packet.size for packet in file.demux(video=0) if packet.size]


def volume(values, name="a.nii.gz", kind=nibabel.Nifti1Image, order="<", stored=None):
    image = kind(values, np.eye(4), kind.header_class(endianness=order))
    image.set_data_dtype(stored or values.dtype)
    return written(name, image.to_filename)


def scan(seed=0, shape=(20, 16, 12), dtype=np.int16):
    return np.random.default_rng(seed).integers(-100, 900, shape).astype(dtype)


def voxels(path):
    return np.asanyarray(nibabel.load(path, mmap=False).dataobj).shape


def arrays(fill=None, libver=None, **options):
    def write(path):
        with h5py.File(path, "w", libver=libver) as file:
            file.create_dataset("group/images", data=scan(1, (24, 32, 32)) // 64, chunks=(2, 16, 32), **options)
            file["labels"] = np.arange(24)
            file["names"] = [f"sample {i}" for i in range(24)]
            file.attrs["source"] = "a test"
            if fill:
                fill(file)

    return written("a.h5", write)


def with_oddities(file):
    file["scalar"], file["empty"], file["no rows"] = 3, h5py.Empty("f4"), np.zeros((0, 3))
    file["soft"], file["dangling"], file["far"] = (
        h5py.SoftLink("/labels"),
        h5py.SoftLink("/x"),
        h5py.ExternalLink("x", "y"),
    )
    file["loop"], file["type"], file["half"] = file["/"], np.dtype("f4"), np.ones(3, np.float16)
    file.create_dataset("references", data=[file["labels"].ref], dtype=h5py.ref_dtype)
    file.create_dataset("ragged", (9,), h5py.vlen_dtype("u1"), chunks=(2,))[3] = np.arange(5)
    file.create_dataset("unwritten", (1000, 1000), "f4")
    file.create_dataset("sparse", (10**6, 10**6), "u1", chunks=(10, 10), maxshape=(None, None), compression="gzip")[
        77, 10**5
    ] = 1
    file.create_dataset("growing", data=np.ones((7, 5)), maxshape=(None, None), chunks=(4, 4))


def with_records(file):
    file["records"] = np.array([(1, "a")], [("number", "i4"), ("name", h5py.string_dtype())])


def every_array(path):
    with h5py.File(path) as file:
        objects = []
        file.visititems(lambda _, each: objects.append(each))
        return [dict(file.attrs)] + [each[...].shape for each in objects if isinstance(each, h5py.Dataset)]


def image(name, mode="RGB", frames=1, **options):
    more = {"save_all": True, "append_images": [picture(i, mode=mode) for i in range(1, frames)]} if frames > 1 else {}
    return written(name, lambda path: picture(0, mode=mode).save(path, **options, **more))


def every_frame(path):
    with Image.open(path) as file:
        return [frame.copy().size for frame in ImageSequence.Iterator(file)]


def exr(compression="ZIP", channels="RGB", dtype=np.float16, **header):
    values = np.asarray(photograph(3), dtype)[..., slice(3) if channels == "RGB" else 0] / 255
    header["compression"] = getattr(OpenEXR, compression + "_COMPRESSION")
    return written("a.exr", OpenEXR.File(header, {channels: np.ascontiguousarray(values)}).write)


def exr_shapes(path):
    shapes = [channel.pixels.shape for channel in OpenEXR.File(str(path)).channels().values()]
    return shapes[0]


@dataclasses.dataclass
class Specimen:
    name: str
    write: Callable[[], bytes]
    read: Callable
    oddities: Callable[[], list[bytes]] = list
    needs_decode: bool = True
    shows_every_cut: bool = True


def video(name, *arguments, oddities=list, shows_every_cut=True, **keywords):
    return Specimen(name, lambda: clip(*arguments, **keywords), packets, oddities, False, shows_every_cut)


FRAGMENTS = "frag_keyframe+empty_moov"

SPECIMENS = {
    "Mp4": video(
        "a.mp4",
        "mp4",
        "libx264",
        sound="aac",
        oddities=lambda: [
            *(clip("mp4", codec, 12) for codec in ("libx265", "libvpx-vp9", "mpeg4", "mjpeg")),
            clip("mov", "prores", 5, "pcm_s16le"),
            clip("mov", "rawvideo", 5, "adpcm_ima_qt"),
            clip("mp4", "libx264", 1),
            clip("mp4", "libx264") + b"a trailer that a phone has added" * 9,
            clip("mp4", "libx264") + bytes(4),
            clip(
                "mp4",
                "libx264",
                tuning={"x264-params": "nal-hrd=cbr:bitrate=900:vbv-maxrate=900:vbv-bufsize=900:slices=3"},
            ),
            clip(
                "mp4",
                "libx264",
                options={"encryption_scheme": "cenc-aes-ctr", "encryption_key": "1" * 32, "encryption_kid": "2" * 32},
            ),
            clip("matroska", "libx264"),
        ],
    ),
    "Faststart": video("a.mov", "mov", "libx265", options={"movflags": "faststart"}),
    "Fragments": video(
        "a.mp4",
        "mp4",
        "libx264",
        sound="aac",
        options={"movflags": FRAGMENTS},
        shows_every_cut=False,
        oddities=lambda: (
            [
                clip("mp4", "libx264", sound="aac", options={"movflags": flags})
                for flags in (
                    "frag_keyframe",
                    "cmaf",
                    "dash+global_sidx",
                    "frag_every_frame",
                    FRAGMENTS + "+omit_tfhd_offset+skip_trailer",
                )
            ]
            + [clip("ismv", "libx264", sound="aac")]
        ),
    ),
    "Matroska": video(
        "a.mkv",
        "matroska",
        "libx264",
        sound="aac",
        options={"cluster_time_limit": "400"},
        oddities=lambda: [
            *(clip("matroska", codec, 12, "pcm_s16le") for codec in ("libx265", "ffv1", "mpeg4", "mjpeg")),
            clip("matroska", "libx264", out=Pipe()),
            clip("matroska", "libx264", options={"reserve_index_space": "5000"}),
        ],
    ),
    "Webm": video(
        "a.webm",
        "webm",
        "libvpx",
        sound="libopus",
        oddities=lambda: [clip("webm", "libvpx-vp9", 12, options={"live": "1"})],
    ),
    "Avi": video(
        "a.avi",
        "avi",
        "mpeg4",
        sound="libmp3lame",
        oddities=lambda: [
            *(clip("avi", codec, 12, "pcm_s16le") for codec in ("libx264", "mjpeg", "rawvideo")),
            clip("avi", "mpeg4", out=Pipe()),
            clip("avi", "mpeg4") + bytes(700),
        ],
    ),
    "Nifti": Specimen(
        "a.nii",
        lambda: volume(scan(), "a.nii"),
        voxels,
        lambda: [
            volume(scan(dtype=np.float64), "a.nii", order=">"),
            volume(scan(shape=(5, 4, 3, 2, 2)), "a.nii", nibabel.Nifti2Image),
            volume(scan(shape=(5, 4)), "a.nii", nibabel.Nifti2Image, ">"),
            volume(scan(dtype=np.complex64), "a.nii"),
            volume(scan(), "a.nii") + b"more",
        ],
        needs_decode=False,
    ),
    "NiftiInGzip": Specimen("a.nii.gz", lambda: volume(scan()), voxels, needs_decode=False),
    "Hdf5": Specimen(
        "a.h5",
        lambda: arrays(compression="gzip", shuffle=True),
        every_array,
        lambda: [
            arrays(with_oddities),
            arrays(with_records),
            arrays(with_oddities, "latest", fletcher32=True),
            *(arrays(compression=name, shuffle=True) for name in ("lzf", "szip")),
            arrays(scaleoffset=0),
            *(arrays(**plugin()) for plugin in (hdf5plugin.Blosc, hdf5plugin.LZ4, hdf5plugin.Zstd)),
        ],
    ),
    "Hdf5WithLzf": Specimen("a.hdf5", lambda: arrays(libver="latest", compression="lzf"), every_array),
    "Avif": Specimen(
        "a.avif",
        lambda: image("a.avif"),
        every_frame,
        lambda: [image("a.avif", "RGBA"), image("a.avif", "L"), image("a.avif", frames=3)],
    ),
    "Heif": Specimen(
        "a.heic",
        lambda: image("a.heic"),
        every_frame,
        lambda: [
            image("a.heic", "RGBA"),
            image("a.heic", "I;16"),
            image("a.heic", frames=3),
            image("a.heic", frames=2).replace(b"ftypheic", b"ftypmsf1"),
        ],
    ),
    "JpegXl": Specimen(
        "a.jxl",
        lambda: image("a.jxl"),
        every_frame,
        lambda: [image("a.jxl", "RGBA", lossless=True), image("a.jxl", "L"), image("a.jxl", use_container=True)],
    ),
    "Exr": Specimen(
        "a.exr",
        exr,
        exr_shapes,
        lambda: [exr(name) for name in ("NO", "RLE", "PIZ", "B44", "DWAA")] + [exr(channels="Z", dtype=np.float32)],
    ),
    "Tga": Specimen(
        "a.tga",
        lambda: image("a.tga", compression="tga_rle")[:-26],
        every_frame,
        lambda: [image("a.tga", mode, orientation=1) for mode in ("L", "LA", "P", "RGB", "RGBA")],
    ),
    "AnimatedPng": Specimen(
        "a.apng",
        lambda: image("a.png", frames=4),
        every_frame,
        lambda: [image("a.png", "P", frames=3), image("a.png", frames=3, default_image=True), image("a.png")],
    ),
}
