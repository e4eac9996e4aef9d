"""Python's ElementTree, and the fields that a detector takes from it."""
import math
from xml.etree import ElementTree

from PIL import Image

from .trial import Loaded, as_people_save_it, damaged, picture

TEXT = """<annotation>
  <folder>photos</folder>
  <filename>{}.jpg</filename>
  <size><width>48</width><height>32</height></size>
  <object>
    <name>ant</name>
    <bndbox><xmin>12</xmin><ymin>3</ymin><xmax>20</xmax><ymax>19</ymax></bndbox>
  </object>
</annotation>
"""
EDITS = [("photos", "R&D"), ("photos", "R&amp;D"), ("photos", "&nbsp;"), ("photos", "&#1;"), ("photos", "a < b"),
         ("photos", "<![CDATA[R&D]]>"), ("photos", "<!-- a -- b -->"), ("photos", "<x:y/>"), ("photos", "\x0b"),
         ("<folder>", "<folder a='1' a='2'>"), ("<folder>", "<folder a=1>"), ("</folder>", "</Folder>"),
         ("</annotation>", "</annotation>>"), ("</annotation>", "</annotation><!-- done -->"),
         (">12<", ">30<"), (">12<", ">20<"), (">12<", ">12.5<"), (">12<", "> +12 <"), (">12<", ">12,5<"),
         (">12<", "><"), (">12<", ">NaN<"), ("<name>ant</name>", ""), ("<ymax>19</ymax>", "")]
# What is declared, what the text is saved as, and a word in it.
ENCODINGS = [(None, "utf-8", "照片"), (None, "gbk", "照片"), ("GBK", "gbk", "照片"), ("gb2312", "ascii", "a"),
             ("utf-8", "gbk", "照片"), ("utf8", "ascii", "a"), ("utf8", "utf-8", "é"), (None, "latin-1", "é"),
             ("ISO-8859-1", "latin-1", "é"), ("windows-1252", "cp1252", "é"), ("UTF-16", "utf-16", "é"),
             ("UTF-16", "utf-8", "é"), ("ANSI", "ascii", "a"), ("Shift_JIS", "shift_jis", "写真")]


def write(rng):
    stems = [f"photo_{i}" for i in range(6)]
    images, labels = rng.choice([("JPEGImages", "Annotations"), ("images", "annotations"), ("train", "train")])
    files = {f"{images}/{stem}.jpg": picture() for stem in stems}
    files |= {f"{labels}/{stem}.xml": as_people_save_it(rng, TEXT.format(stem)) for stem in stems}
    if images == "JPEGImages":
        files["ImageSets/Main/train.txt"] = as_people_save_it(rng, "\n".join(stems) + "\n")
    victim, fault = rng.choice(stems), rng.randrange(10)
    text = TEXT.format(victim)
    if fault < 3:
        files[f"{labels}/{victim}.xml"] = text.replace(*rng.choice(EDITS))
    elif fault < 6:
        files[f"{labels}/{victim}.xml"] = damaged(rng, text)
    elif fault < 8:
        declared, encoding, word = rng.choice(ENCODINGS)
        start = rng.choice(["", "", "\n"]) + (f'<?xml version="1.0" encoding="{declared}"?>\n' if declared else "")
        files[f"{labels}/{victim}.xml"] = (start + text.replace("photos", word)).encode(encoding)
    elif fault == 8:
        files[f"{images}/{victim}.jpg"] = None
    return files, [victim]


def load(root):
    loaded = Loaded()
    for file in root.rglob("*.xml"):
        annotation = ElementTree.parse(file).getroot()
        if annotation.tag != "annotation":
            loaded.wrong = f"no objects in {file.name}"
        Image.open(next(root.rglob(f"{file.stem}.jpg"))).close()
        for thing in annotation.findall("object"):
            name = thing.find("name").text.strip()
            left, top, right, bottom = (float(thing.find("bndbox").find(side).text)
                                        for side in ("xmin", "ymin", "xmax", "ymax"))
            if right < left or bottom < top or math.isnan(left + top + right + bottom):
                loaded.wrong = f"the box of {name} in {file.name}"
    return loaded
