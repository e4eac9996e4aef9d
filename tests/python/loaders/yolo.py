"""Ultralytics, as its trainer builds the datasets for training and validation."""
import os
import tempfile
from pathlib import Path

from .trial import Loaded, as_people_save_it, damaged, picture

# It reads these when it is imported. With its fonts in place it fetches nothing.
SETTINGS = tempfile.TemporaryDirectory()
os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false", YOLO_CONFIG_DIR=SETTINGS.name)

import ultralytics  # noqa: E402
from ultralytics.data.dataset import YOLODataset  # noqa: E402
from ultralytics.data.utils import check_det_dataset  # noqa: E402

ultralytics.settings.update(sync=False)
ultralytics.utils.LOGGER.disabled = True
for font in ("Arial.ttf", "Arial.Unicode.ttf"):
    (ultralytics.utils.USER_CONFIG_DIR / font).touch()

EDGES = ["0", "1", "1.0", "1.01", "1.011", "-0.01", "-0.011", "-0.2", "-1", "2", "37", "nan", "1e-3", "+.5", "0,5"]
CONFIGURATION = "train: images/train\nval: images/val\nnames: [ant, bee, fly]\n"
POSE = "kpt_shape: [3, 3]\n"


def row(rng, task):
    def fractions(count, low, high):
        return [f"{rng.uniform(low, high):.4f}" for _ in range(count)]

    words = [str(rng.randrange(3))]
    if task == "segment":
        return words + fractions(2 * rng.randint(3, 6), -0.05, 0.9)
    words += fractions(2, 0.3, 0.7) + fractions(2, 0.1, 0.4)
    for _ in range(3 if task == "pose" else 0):
        words += [*fractions(2, 0, 1), rng.choice("012")]
    return words


def change_labels(rng, rows):
    words = rng.choice(rows)
    change = rng.randrange(7)
    if change < 2:
        words[rng.randrange(1, len(words))] = rng.choice(EDGES)
    elif change == 2:
        words[0] = rng.choice(["3", "-1", "1.0", "1.5", "ant"])
    elif change == 3:
        del words[-rng.randint(1, 3):]
    elif change == 4:
        words.append("0.9")
    else:
        rows.append(words if change == 5 else row(rng, rng.choice(["detect", "segment", "pose"])))


def changed_configuration(rng, text):
    old, new = rng.choice([
        ("val:", "valid:"), ("val:", "validation:"), ("val: images/val\n", ""), ("train: images/train\n", ""),
        ("images/val", "images/valid"), ("images/train", "../images/train"), ("images/train", "[images/train]"),
        ("images/train", "/old/place/images/train"), ("images/train", "images\\train"),
        ("train:", "path: /old/place\ntrain:"), ("train:", "path: ../datasets/old\ntrain:"),
        ("names:", "nc: 3\nnames:"), ("names:", "nc: 4\nnames:"), ("names:", "nc: '3'\nnames:"),
        ("names:", "nc: three\nnames:"), ("names:", "nc:\nnames:"), ("names: [ant, bee, fly]", "nc: 3.0"),
        ("[ant, bee, fly]", "ant bee fly"), ("[ant, bee, fly]", "[]"), ("[ant, bee, fly]", "{0: a, 1: b, 2: c}"),
        ("[ant, bee, fly]", "{1: a, 2: b, 3: c}"), ("[ant, bee, fly]", "\n\t- a\n\t- b\n\t- c"),
        ("[ant, bee, fly]", "[ant, bee, fly"), ("train: ", "train:"), ("train:", "\ufefftrain:"),
        ("[3, 3]", "[3, 4]"), ("[3, 3]", "[3, 3]\nflip_idx: [0, 1]"), ("[3, 3]", "[3, 3]\nflip_idx: [0, 2, 1]")])
    return text.replace(old, new)


def write(rng):
    task = rng.choice(["detect", "segment", "pose"])
    stems = [f"{split}/{split}_{i}" for split in ("train", "val") for i in range(6)]
    rows = {stem: [row(rng, task) for _ in range(rng.randint(1, 3))] for stem in stems}
    configuration = CONFIGURATION + (POSE if task == "pose" else "")
    victim, fault = rng.choice(stems), rng.randrange(12)
    if fault < 4:
        change_labels(rng, rows[victim])
    texts = {stem: "".join(" ".join(words) + "\n" for words in rows[stem]) for stem in stems}
    files = {"task.md": task, **{f"images/{stem}.jpg": picture() for stem in stems},
             **{f"labels/{stem}.txt": as_people_save_it(rng, texts[stem]) for stem in stems}}
    culprit = Path(victim).name
    if fault in (4, 5):
        files[f"labels/{victim}.txt"] = damaged(rng, texts[victim])
    elif fault in (6, 7):
        configuration, culprit = changed_configuration(rng, configuration), "data.yaml"
    elif fault == 8:
        files[f"images/{victim}.jpg"] = picture(size=(48, rng.choice([9, 10])))
    elif fault == 9:
        extension, form = rng.choice([("gif", "GIF"), ("jfif", "JPEG"), ("ppm", "PPM"), ("PNG", "PNG"), ("jpg", "GIF")])
        files |= {f"images/{victim}.jpg": None, f"images/{victim}.{extension}": picture(form)}
    elif fault == 10:
        culprit, place = "train", rng.choice(["images/{}.txt", "Labels/{}.txt", "annotations/{}.txt", None])
        for stem in stems[:6]:
            labels = files.pop(f"labels/{stem}.txt")
            files |= {place.format(stem): labels} if place else {}
    return files | {"data.yaml": as_people_save_it(rng, configuration)}, [culprit]


def load(root):
    data = check_det_dataset(root / "data.yaml", autodownload=False, split="val")
    task = (root / "task.md").read_text()
    samples = [sample for split in ("train", "val")
               for sample in YOLODataset(img_path=data[split], data=data, task=task, augment=split == "train").labels]
    kept = {Path(sample["im_file"]).stem: len(sample["cls"]) for sample in samples}
    loaded = Loaded(dropped={image.stem for image in root.glob("images/*/*") if image.stem not in kept})
    for labels in root.glob("labels/*/*.txt"):
        lines = [line for line in labels.read_text("utf-8-sig", "replace").splitlines() if line.strip()]
        if kept.get(labels.stem, len(lines)) < len(lines):
            loaded.dropped.add(labels.stem)
    for sample in samples:
        if any(len(polygon) < 3 for polygon in sample["segments"]) or (sample["bboxes"] > 1.01).any():
            loaded.wrong = f"no real shape in {sample['im_file']}"
    return loaded
