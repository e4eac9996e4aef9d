"""The promised kinds of near copy, and pictures that only look alike. The tests use them too."""

import io
import random
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

Pair = tuple[Image.Image, Image.Image]


def encoded(image: Image.Image, form: str = "JPEG", **options: Any) -> bytes:
    image.save(out := io.BytesIO(), form, **options)
    return out.getvalue()


def scaled(image: Image.Image, factor: float, how: Image.Resampling = Image.Resampling.BICUBIC) -> Image.Image:
    return image.resize((round(image.width * factor), round(image.height * factor)), how)


def brightened(image: Image.Image, factor: float) -> Image.Image:
    return ImageEnhance.Brightness(image).enhance(factor)


def as_opencv_picks(image: Image.Image, side: int) -> Image.Image:
    """INTER_NEAREST takes the top left of the pixels that it merges, and not the middle one."""
    rows, columns = (np.arange(side) * length // side for length in (image.height, image.width))
    return Image.fromarray(np.asarray(image)[rows][:, columns])


def interpolated(image: Image.Image, side: int) -> Image.Image:
    """Like OpenCV's default, it reads four pixels for each new one, however many it merges."""
    return image.transform((side, side), Image.Transform.EXTENT, (0, 0, *image.size), Image.Resampling.BILINEAR)


# By the end of the copy's name.
COPIES: dict[str, Callable[[Image.Image], bytes]] = {
    "saved-again.jpg": lambda image: encoded(image, quality=50),
    "converted.png": lambda image: encoded(image, "PNG", compress_level=1),
    "converted.gif": lambda image: encoded(image, "GIF"),
    "halved.jpg": lambda image: encoded(scaled(image, 0.5)),
    "enlarged.jpg": lambda image: encoded(scaled(image, 1.5, Image.Resampling.BILINEAR), progressive=True),
    "64x64.png": lambda image: encoded(image.resize((64, 64)), "PNG"),
    "224x224-unsmoothed.jpg": lambda image: encoded(image.resize((224, 224), Image.Resampling.NEAREST), quality=90),
    "224x224-shifted.png": lambda image: encoded(as_opencv_picks(image, 224), "PNG", compress_level=1),
    "224x224-interpolated.jpg": lambda image: encoded(interpolated(image, 224), quality=95),
    "grey.webp": lambda image: encoded(image.convert("L"), "WEBP", method=0),
    "brighter.jpg": lambda image: encoded(brightened(image, 1.15)),
    "darker.jpg": lambda image: encoded(brightened(image, 0.8)),
    "mirrored.jpg": lambda image: encoded(ImageOps.mirror(image)),
    "all-at-once.jpg": lambda image: encoded(ImageOps.mirror(brightened(image.resize((200, 160)), 1.1)), quality=60),
}
# These leave a digit legible, so they must not hide what tells two look-alikes apart.
LEGIBLE_EDITS = ("halved.jpg", "enlarged.jpg", "brighter.jpg", "darker.jpg", "mirrored.jpg")


def texture(seed: int, size: tuple[int, int] = (320, 240)) -> Image.Image:
    """Coloured clouds with finer and finer detail."""
    generator = np.random.default_rng(seed)
    total = np.zeros((size[1], size[0], 3))
    for cells, weight in ((5, 0.5), (17, 0.3), (60, 0.2)):
        noise = generator.integers(0, 256, (min(cells, size[1]), min(cells, size[0]), 3), dtype=np.uint8)
        total += weight * np.asarray(Image.fromarray(noise).resize(size, Image.Resampling.BICUBIC))
    return Image.fromarray(total.astype(np.uint8))


def printed(text: str, size: tuple[int, int] = (100, 32)) -> Image.Image:
    image = Image.new("L", size, 255)
    ImageDraw.Draw(image).text((5, 10), text, fill=0)
    return image


def numbers_one_digit_apart(count: int) -> Iterator[Pair]:
    for number in random.Random(1).sample(range(10**7), count):
        yield printed(f"{number:07}3"), printed(f"{number:07}8")


def page(number: int, digit: int) -> Image.Image:
    chance = random.Random(number)
    body = "\n".join("".join(chance.choices("abcdefghik  ", k=130)) for _ in range(chance.randint(20, 70)))
    return printed(f"No. {number:07}{digit}\n{body}", (850, 1100))


def pages_one_digit_apart(count: int) -> Iterator[Pair]:
    for number in range(count):
        yield page(number, 3), page(number, 8)


def signs_one_digit_apart(count: int) -> Iterator[Pair]:
    """A small sign in a photograph."""
    for number in range(count):
        one, other = texture(5000 + number, (640, 480)), texture(5000 + number, (640, 480))
        for scene, digit in ((one, 3), (other, 8)):
            scene.paste(printed(f"{number:03}{digit}", (40, 32)), (7 * number % 600, 200))
        yield one, other


def mirrored_masks(count: int) -> Iterator[Pair]:
    chance = random.Random(3)
    for _ in range(count):
        mask = Image.new("L", (256, 256))
        left, top = chance.randrange(20, 100), chance.randrange(150)
        ImageDraw.Draw(mask).ellipse((left, top, left + chance.randrange(20, 60), top + chance.randrange(30, 100)), 255)
        yield mask, ImageOps.mirror(mask)


def empty_frames(count: int) -> Iterator[Pair]:
    """A lens that darkens the corners, and the noise of a sensor."""
    generator = np.random.default_rng(4)
    rows, columns = np.meshgrid(np.linspace(-1, 1, 240), np.linspace(-1, 1, 320), indexing="ij")
    for number in range(count):
        light = 40 + 4 * number - (20 * (rows**2 + columns**2) if number % 2 else np.zeros_like(rows))
        one, other = ((light + generator.normal(0, 2, light.shape)).clip(0, 255).astype(np.uint8) for _ in range(2))
        yield Image.fromarray(one), Image.fromarray(other)


def neighbouring_fields(count: int) -> Iterator[Pair]:
    """Two views of one slide, four pixels apart."""
    for number in range(count):
        slide = texture(1000 + number, (260, 256))
        yield slide.crop((0, 0, 256, 256)), slide.crop((4, 0, 260, 256))


def neighbouring_sections(count: int) -> Iterator[Pair]:
    """Most of the tissue is the same, and a quarter of it has changed."""
    for number in range(count):
        tissue = texture(2000 + number)
        yield tissue, Image.blend(tissue, texture(3000 + number), 0.25)


def scans_one_faint_spot_apart(count: int) -> Iterator[Pair]:
    """Noisy tissue in a bright ring, on a black ground."""
    rows, columns = np.mgrid[-256:256, -256:256]
    radius = np.hypot(rows, columns)
    for number in range(count):
        noise = np.random.default_rng(number).normal(0, 8, radius.shape)
        tissue = np.asarray(texture(6000 + number, (512, 512)).convert("L")) + noise
        scan = np.select([radius < 200, radius < 215], [tissue, 235])
        spot = 40 * (np.hypot(rows - 2 * number, columns - 50) < 12)
        one, other = (Image.fromarray(each.clip(0, 255).astype(np.uint8)) for each in (scan, scan + spot))
        yield one, other


def frames_of_a_fixed_camera(count: int) -> Iterator[Pair]:
    for number in range(count):
        one, other = texture(4000 + number, (640, 480)), texture(4000 + number, (640, 480))
        for frame, left in ((one, 100), (other, 130)):
            frame.paste((20, 20, 20), (left, 200, left + 12, 230))
        yield one, other


LOOK_ALIKES: dict[str, Callable[[int], Iterator[Pair]]] = {
    each.__name__.replace("_", " "): each
    for each in (
        numbers_one_digit_apart,
        pages_one_digit_apart,
        signs_one_digit_apart,
        mirrored_masks,
        empty_frames,
        neighbouring_fields,
        neighbouring_sections,
        scans_one_faint_spot_apart,
        frames_of_a_fixed_camera,
    )
}
# A mask that is mirrored twice is a true copy.
EDITABLE_LOOK_ALIKES = {name: pairs for name, pairs in LOOK_ALIKES.items() if pairs is not mirrored_masks}
