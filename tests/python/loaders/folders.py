"""torchvision's ImageFolder."""
from pathlib import Path

from torchvision.datasets import ImageFolder

from .trial import Loaded, picture

FORMS = {"jpg": "JPEG", "JPG": "JPEG", "jpeg": "JPEG", "jfif": "JPEG", "jpe": "JPEG", "png": "PNG", "gif": "GIF",
         "bmp": "BMP", "ppm": "PPM", "pnm": "PPM", "tif": "TIFF", "webp": "WEBP", "avif": "AVIF", "jp2": "JPEG2000"}


def write(rng):
    splits = rng.choice([[""], ["train/"], ["train/", "val/"]])
    folders = [split + name for split in splits for name in ["ant", "bee", "fly"][:rng.randint(2, 3)]]
    files = {f"{folder}/photo_{number}_{i}.jpg": picture() for number, folder in enumerate(folders) for i in range(4)}
    folder, fault = rng.choice(folders), rng.randrange(8)
    own = [name for name in files if name.startswith(f"{folder}/")]
    extension = rng.choice(list(FORMS))
    if fault < 3:
        for name in own if fault == 0 else own[:1]:
            files |= {name: None, name.replace("jpg", extension): picture(FORMS[extension])}
    elif fault == 3:
        files |= dict.fromkeys(own) | {f"{folder}/{rng.choice(['Thumbs.db', 'notes.md', '.DS_Store', 'a'])}": "notes"}
    elif fault == 4:
        files |= dict.fromkeys(own)
    elif fault == 5:
        files[own[0]] = rng.choice([b"", picture()[:300], b"<html></html>", picture("PNG"), picture("GIF")])
    elif fault == 6:
        name, content = rng.choice([("._photo.jpg", b"\0\5\x16\7" + bytes(60)), ("more/deeper.png", picture("PNG")),
                                    ("../.ipynb_checkpoints/notes.ipynb", "{}"), ("Thumbs.db", "notes")])
        return files | {f"{folder}/{name}": content}, [Path(name).name, ".ipynb_checkpoints"]
    return files, [Path(folder).name]


def load(root):
    loaded = set()
    for top in [split for split in (root / "train", root / "val") if split.exists()] or [root]:
        dataset = ImageFolder(top)
        loaded |= {Path(path).stem for (path, _), _ in zip(dataset.samples, dataset, strict=True)}
    return Loaded(dropped={image.stem for image in root.rglob("photo_*")} - loaded)
