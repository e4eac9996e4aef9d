"""pycocotools fetches every image and annotation, makes every mask, and scores the annotations against themselves."""
import contextlib
import io
import json
import math

from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from .trial import Loaded, as_people_save_it, damaged, picture

NAME = "instances_train.json"
VALUES = {
    "images": {"id": [1, "1", None, 77], "file_name": ["lost.jpg", "PHOTO_1.JPG", ""], "width": [48.0, "48", 0]},
    "annotations": {
        "id": [0, 1, "a", 2.0], "image_id": [77, "1", 1.0, None], "category_id": [0, "1", 3.0, None],
        "bbox": [[9, 9, -4, 4], [1, 1, 0, 0], [1, 1, 5], [], None, [1, 1, math.nan, 4], ["1", "1", "4", "4"],
                 [40, 1, 30, 4]],
        "segmentation": [[[1, 1, 5, 5]], [[1, 1, 5, 1, 5, 5, 2]], [1, 1, 5, 1, 5, 5], []],
        "area": [0], "iscrowd": [False]},
    "categories": {"id": [1, "1", 77], "name": ["bee", "abeille à miel"]}}


def change(rng, document):
    section = rng.choice(["images", "annotations", "annotations", "annotations", "categories"])
    item, name = rng.choice(document[section]), rng.choice(list(VALUES[section]))
    kind = rng.randrange(12)
    if kind < 7:
        item[name] = rng.choice(VALUES[section][name])
    elif kind < 10:
        del item[name]
    elif kind == 10:
        document[section].append(rng.choice([None, 7, item]))
    else:
        document[section] = None


def write(rng):
    document = {
        "images": [{"id": i, "file_name": f"photo_{i}.jpg", "width": 48, "height": 32} for i in range(1, 7)],
        "annotations": [{"id": i, "image_id": 1 + i % 6, "category_id": 1 + 2 * (i % 2), "bbox": [i, 2, 10.5, 8],
                         "area": 84, "iscrowd": 0, "segmentation": [[1, 1, 9, 1, 9, 9]]} for i in range(1, 11)],
        "categories": [{"id": 1, "name": "ant"}, {"id": 3, "name": "frelon à pattes jaunes"}]}
    files = {f"train/{image['file_name']}": picture() for image in document["images"]}
    fault = rng.randrange(10)
    if fault < 6:
        change(rng, document)
    text = json.dumps(document, indent=rng.choice([None, 2]), ensure_ascii=False) + "\n"
    files[NAME] = damaged(rng, text) if fault in (6, 7) else as_people_save_it(rng, text)
    if fault == 8:
        files |= rng.choice([{NAME: text.encode("latin-1")}, {"train/photo_3.jpg": None}])
    return files, [NAME]


def score(coco):
    found = [{"image_id": each["image_id"], "category_id": each["category_id"], "bbox": each["bbox"], "score": 1}
             for each in coco.anns.values()]
    evaluation = COCOeval(coco, coco.loadRes(found), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return evaluation.stats[0]


def load(root):
    with contextlib.redirect_stdout(io.StringIO()):
        coco = COCO(root / NAME)
        fetched = []
        for image in coco.imgs.values():
            Image.open(root / "train" / image["file_name"]).close()
            fetched += coco.loadAnns(coco.getAnnIds(imgIds=[image["id"]]))
        coco.loadCats([each["category_id"] for each in fetched])
        if len(fetched) != len(coco.dataset["annotations"]) or len(coco.imgs) != len(coco.dataset["images"]):
            return Loaded(dropped={NAME})
        if len(coco.cats) != len(coco.dataset["categories"]):
            return Loaded(dropped={NAME})
        for each in fetched:
            coco.annToMask(each)
        if not all(each["bbox"][2] >= 0 and each["bbox"][3] >= 0 for each in fetched):
            return Loaded(wrong="an inverted box")
        return Loaded(dropped={NAME} if score(coco) < 0.999 else set())
