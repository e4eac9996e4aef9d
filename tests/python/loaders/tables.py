"""pandas, and the image and the box of each row."""
import pandas
from PIL import Image

from .trial import Loaded, as_people_save_it, damaged, picture

SIDES = ["xmin", "ymin", "xmax", "ymax"]
NOTES = ["plain", '"a, b"', '"two\nlines"', '"a ""b"""', "5\" long", "", "café"]


def table(rng, name_of_images):
    """Returns the images, and the rows of a table of them."""
    rows = [[name_of_images, "label", "note", *SIDES]]
    rows += [[f"photo_{i}.jpg", str(i % 3), rng.choice(NOTES), "12", "3", "20.5", "19"] for i in range(12)]
    return {row[0]: picture() for row in rows[1:]}, rows


def spoil(rng, files, rows):
    """Returns the table's content."""
    row, fault = rng.choice(rows[2:]), rng.randrange(12)
    if fault == 0:
        row[2] = rng.choice(["a, b", '"open', "a,"])
    elif fault == 1:
        row[rng.randrange(3, 7)] = rng.choice(["30", "0", "", "12px", "1e1", "inf"])
    elif fault == 2:
        row[0] = rng.choice(["", "lost.jpg", row[0].upper(), f'"{row[0]}"', f"./{row[0]}", f"{row[0]} "])
    elif fault == 3:
        files[row[0]] = None
    elif fault == 4:
        del rows[1:]
    text = "".join(",".join(row) + "\n" for row in rows)
    if fault == 5:
        return text.encode("cp1252")
    # Only the code that reads a table knows what its columns have to be called.
    return damaged(rng, text, text.index("\n") + 1) if fault in (6, 7, 8) else as_people_save_it(rng, text)


def write(rng):
    files, rows = table(rng, "filename")
    content = spoil(rng, files, rows)
    return {f"train/{name}": image for name, image in files.items()} | {"train.csv": content}, ["train.csv"]


def judge_boxes(boxes):
    """A row with no box at all shows only background."""
    boxes = boxes[SIDES].astype(float).dropna(how="all")
    is_sound = (boxes.xmin <= boxes.xmax) & (boxes.ymin <= boxes.ymax) & (boxes.abs() < float("inf")).all(axis=1)
    return Loaded(wrong="" if is_sound.all() else "a box")


def with_lost_rows(loaded, count, table):
    """A loader may read on over zeros, or take rows for a part of a quotation."""
    content = table.read_bytes()
    if b"\0" in content:
        loaded.wrong = "a table that ends in zeros"
    elif count < content.count(b".jpg,"):
        loaded.dropped = {table.name}
    return loaded


def load(root):
    rows = pandas.read_csv(root / "train.csv")
    if rows.empty:
        return Loaded(stopped="no rows")
    for name in rows["filename"]:
        Image.open(root / "train" / name).close()
    return with_lost_rows(judge_boxes(rows), len(rows), root / "train.csv")
