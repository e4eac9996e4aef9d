"""Near copies as Pillow makes them, and pictures that only look alike."""

import csv
import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
import unittest
from pathlib import Path

import lmdb
import numpy as np
from PIL import Image, ImageDraw, ImageOps

sys.path.append(str(Path(__file__).parents[2] / "tools/benchmark"))
from pictures import (  # noqa: E402
    COPIES,
    EDITABLE_LOOK_ALIKES,
    LEGIBLE_EDITS,
    LOOK_ALIKES,
    as_opencv_picks,
    encoded,
    interpolated,
    page,
    printed,
    scaled,
    texture,
)

halved = COPIES["halved.jpg"]


def photo(seed):
    return encoded(texture(seed), quality=92)


class Dataset(unittest.TestCase):
    def setUp(self):
        # clean looks for labels in the folders above a dataset too.
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()), "in", "private")
        self.root = self.folder / "data"

    def write(self, files):
        for name, content in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def files(self):
        return {str(path.relative_to(self.root)): path.read_bytes() for path in self.root.rglob("*") if path.is_file()}

    def report(self, verb, *flags):
        return json.loads(subprocess.run(["dsverify", verb, self.root, "--json", *flags], capture_output=True).stdout)

    def leaks(self, *flags):
        """Says of each listed sample whether it is an exact copy."""
        (listed := self.folder / "bad.jsonl").unlink(missing_ok=True)
        report = self.report("check", "--no-manifest", "--no-leaks", "--list-bad", listed, *flags)
        items = [json.loads(line) for line in listed.read_text().splitlines()]
        self.assertEqual(report["verdict"], "damaged" if items else "ok", report["findings"])
        return {item.get("key", item["path"]): item["exact"] for item in items}


class Finding(Dataset):
    def test_each_promised_kind_is_a_leak_of_its_own_original(self):
        self.write({f"train/{n}.jpg": photo(n) for n in range(30)} | {f"val/{n}.jpg": photo(n) for n in range(30, 40)})
        self.assertEqual(self.leaks(), {})
        self.write({f"val/{n}-{kind}": make(texture(n)) for n, (kind, make) in enumerate(COPIES.items())})
        due = {f"val/{n}-{kind}": f"train/{n}.jpg" for n, kind in enumerate(COPIES)}
        self.assertEqual(self.leaks(), dict.fromkeys([*due, *due.values()], False))
        findings = self.report("check", "--no-manifest", "--no-leaks")["findings"]
        self.assertEqual({each["path"]: re.search(r"near copy as (\S+)", each["message"])[1] for each in findings}, due)

    def test_flat_shapes_on_a_smooth_ground_have_copies_too(self):
        for n in range(8):
            ground = Image.fromarray(np.random.default_rng(n).integers(140, 250, (3, 4, 3), np.uint8))
            image = ground.resize((640, 480), Image.Resampling.BICUBIC)
            ImageDraw.Draw(image).ellipse([40 * n, 100, 40 * n + 150, 250], "navy")
            self.write({f"train/{n}.jpg": encoded(image, quality=90), f"val/{n}.jpg": halved(image)})
        self.assertEqual(self.leaks().keys(), self.files().keys())

    def test_a_chart_may_be_stretched_by_each_common_filter(self):
        chart = Image.new("RGB", (800, 600), "white")
        chart.paste(texture(2), (100, 300))
        for left in range(0, 800, 23):
            ImageDraw.Draw(chart).line((left, 0, left, 600), 0)
        self.write({"train/chart.png": encoded(chart, "PNG")})
        for name in ("NEAREST", "BOX", "BILINEAR", "BICUBIC", "LANCZOS"):
            self.write({f"val/{name}.png": encoded(chart.resize((1040, 240), Image.Resampling[name]), "PNG")})
        self.assertEqual(self.leaks().keys(), self.files().keys())

    def test_a_small_pale_product_on_white_has_copies_too(self):
        for n in range(8):
            image = Image.new("RGB", (600, 600), "white")
            image.paste(Image.blend(texture(n, (120, 160)), Image.new("RGB", (120, 160), "grey"), 0.8), (240, 220))
            self.write({f"train/{n}.jpg": encoded(image, quality=90), f"val/{n}.jpg": halved(image)})
        self.assertEqual(self.leaks().keys(), self.files().keys())

    def test_a_plain_shape_is_a_copy_only_if_it_was_merely_saved_again(self):
        def shirt(colour):
            image = Image.new("RGB", (200, 200), "white")
            ImageDraw.Draw(image).polygon([(60, 40), (140, 40), (175, 90), (140, 170), (60, 170), (25, 90)], colour)
            return image

        self.write({"train/red.png": encoded(shirt("#c33"), "PNG"), "val/green.jpg": encoded(shirt("#393"))})
        self.assertEqual(self.leaks(), {})
        self.write({"val/red.jpg": encoded(shirt("#c33")), "val/red.bmp": encoded(shirt("#c33"), "BMP")})
        self.assertEqual(self.leaks().keys(), self.files().keys() - {"val/green.jpg"})

    def test_any_format_holds_the_same_picture(self):
        image = texture(1)
        deep = Image.fromarray(np.asarray(image.convert("L")).astype(np.uint16) * 16)
        forms = {
            "bmp": encoded(image, "BMP"),
            "tif": encoded(image, "TIFF", compression="tiff_lzw"),
            "gif": encoded(image.quantize(), "GIF"),
            "jp2": encoded(image, "JPEG2000"),
            "ppm": encoded(image, "PPM"),
            "cmyk.jpg": encoded(image.convert("CMYK")),
            "alpha.png": encoded(image.convert("RGBA"), "PNG"),
            "palette.png": encoded(image.quantize(), "PNG"),
            "12-bits.png": encoded(deep, "PNG"),
        }
        self.write({"train/1.jpg": photo(1)} | {f"val/1.{ending}": content for ending, content in forms.items()})
        self.assertEqual(self.leaks().keys(), self.files().keys())

    def test_arrays_of_bytes_are_pictures_with_their_channels_first_or_last(self):
        for split, size, axes, seeds in (("train", (96, 80), (0, 1, 2), (1, 2)), ("val", (64, 64), (2, 0, 1), (2, 3))):
            (self.root / split).mkdir(parents=True)
            for seed in seeds:
                pixels = np.asarray(texture(seed).resize(size))
                np.save(self.root / f"{split}/{seed}.npy", pixels.transpose(axes).copy())
        self.assertEqual(self.leaks().keys(), {"train/2.npy", "val/2.npy"})

    def test_an_exif_rotation_may_be_applied_or_dropped(self):
        exif = Image.Exif()
        exif[0x0112] = 6
        self.write({"train/1.jpg": encoded(texture(1), exif=exif.tobytes())})
        stored = Image.open(self.root / "train/1.jpg")
        self.write({"val/applied.jpg": halved(ImageOps.exif_transpose(stored)), "val/dropped.jpg": halved(stored)})
        self.assertEqual(self.leaks().keys(), self.files().keys())

    def test_a_page_that_is_halved_and_still_legible_is_known_by_its_number(self):
        one, other = (scaled(page(1, digit).crop((0, 0, 300, 300)), 4) for digit in (3, 8))
        self.write({"train/3.jpg": encoded(one), "train/8.jpg": encoded(other), "val/copy.jpg": halved(other)})
        self.assertEqual(self.leaks().keys(), {"train/8.jpg", "val/copy.jpg"})

    def test_a_crop_of_text_that_is_saved_again_is_found_in_a_crowd_whatever_the_threads_and_names(self):
        words = [printed(f"Number {number * 7919:07}") for number in range(400)]
        self.write({f"{'train' if n % 4 else 'val'}/{n}.png": encoded(word, "PNG") for n, word in enumerate(words)})
        self.write({"val/again.jpg": encoded(words[7])})
        self.assertEqual(self.leaks("--threads", "1"), {"train/7.png": False, "val/again.jpg": False})
        for path in list(self.root.glob("*/*.png")):
            path.rename(path.with_stem(path.stem[::-1] + "x"))
        self.assertEqual(self.leaks("--threads", "5"), {"train/7x.png": False, "val/again.jpg": False})

    def test_each_pair_is_exact_or_near_and_a_chain_is_not_followed(self):
        steps = [Image.blend(texture(1), texture(2), step / 100) for step in range(0, 100, 2)]
        self.write({f"train/{n}.jpg": encoded(step, quality=90) for n, step in enumerate(steps)})
        self.write({"train/a.jpg": photo(3), "val/a.jpg": photo(3), "val/0.png": encoded(steps[0], "PNG")})
        leaks = self.leaks()
        self.assertEqual((leaks["val/a.jpg"], leaks["train/a.jpg"], leaks["val/0.png"]), (True, True, False))
        self.assertTrue(leaks.keys().isdisjoint(f"train/{n}.jpg" for n in range(12, 50)))

    def test_inspect_groups_near_copies_and_names_blank_images(self):
        self.write({f"{n}.jpg": photo(n) for n in range(5)} | {"0 again.jpg": photo(0)})
        self.write({f"1-{kind}": COPIES[kind](texture(1)) for kind in ("halved.jpg", "mirrored.jpg")})
        self.write({f"blank{n}.jpg": encoded(Image.new("RGB", (99, 99 + n), (n, 200, 30))) for n in range(2)})
        profile = self.report("inspect")["profile"]
        self.assertEqual((profile["duplicates"], profile["near_duplicates"]), (1, 2))
        (group,) = profile["most_near_copied"]
        self.assertEqual([each["path"] for each in group["examples"]], ["1-halved.jpg", "1-mirrored.jpg", "1.jpg"])
        self.assertEqual([each["path"] for each in profile["kinds"]["blank"]["examples"]], ["blank0.jpg", "blank1.jpg"])


class LookAlikes(Dataset):
    def test_look_alikes_are_no_copies(self):
        for name, pairs in LOOK_ALIKES.items():
            for form in ("jpeg", "png"):
                with self.subTest(name, form=form):
                    self.root = self.folder / name / form
                    for number, pair in enumerate(pairs(150 if "numbers" in name else 6)):
                        contents = [encoded(each, form, quality=90, compress_level=1) for each in pair]
                        self.write({f"train/{number}.{form}": contents[0], f"val/{number}.{form}": contents[1]})
                    self.assertEqual(self.leaks(), {})
                    self.assertEqual(self.report("inspect")["profile"]["near_duplicates"], 0)

    def test_an_edit_makes_no_copies_of_look_alikes(self):
        for name, pairs in EDITABLE_LOOK_ALIKES.items():
            with self.subTest(name):
                self.root = self.folder / name
                for (one, other), kind in zip(pairs(len(LEGIBLE_EDITS)), LEGIBLE_EDITS, strict=True):
                    self.write({f"train/{kind}": encoded(one, quality=90), f"val/{kind}": COPIES[kind](other)})
                self.assertEqual(self.leaks(), {})

    def test_a_resized_page_is_a_copy_only_of_the_one_with_its_number(self):
        self.write({f"train/{digit}.png": encoded(page(1, digit), "PNG") for digit in (3, 8)})
        resized = {how.name: scaled(page(1, 8), 0.6, how) for how in Image.Resampling}
        resized |= {"picked": as_opencv_picks(page(1, 8), 800), "interpolated": interpolated(page(1, 8), 380)}
        for name, copy in resized.items():
            with self.subTest(name):
                self.write({"val/copy.jpg": encoded(copy, quality=90)})
                self.assertEqual(self.leaks().keys(), {"train/8.png", "val/copy.jpg"})

    def test_the_noise_of_jpeg_gives_a_mask_no_features(self):
        for n in range(40):
            ImageDraw.Draw(mask := Image.new("L", (64, 64))).ellipse((5 + n % 5, 10 + n // 5, 45, 50), 255)
            self.write({f"train/{n}.jpg": encoded(mask), f"val/{n}.jpg": encoded(ImageOps.mirror(mask))})
        self.assertEqual(self.leaks(), {})

    def test_a_page_is_a_copy_only_of_the_one_with_its_number(self):
        self.write({f"train/{digit}.png": encoded(page(1, digit), "PNG") for digit in (3, 8)})
        for kind in ("saved-again.jpg", "converted.gif", "darker.jpg", "brighter.jpg", "mirrored.jpg"):
            with self.subTest(kind):
                self.write({"val/copy.jpg": COPIES[kind](page(1, 8))})
                self.assertEqual(self.leaks().keys(), {"train/8.png", "val/copy.jpg"})


def listing(numbers, line="images/{}.jpg 0\n"):
    return "".join(map(line.format, numbers))


class Splits(Dataset):
    def test_a_split_is_known_by_the_folder_that_has_another_beside_it(self):
        pairs = [("train", name) for name in ("dev", "eval", "holdout", "hold_out", "validate", "tests", "Val_Data")]
        pairs += [("trainval", "test"), ("training_data/train", "training_data/val"), ("test_1/train", "test_1/val")]
        for number, (one, other) in enumerate(pairs):
            with self.subTest(one=one, other=other):
                self.root = self.folder / str(number)
                self.write({f"{one}/c{n % 2}/{n}.jpg": photo(n) for n in range(4)})
                self.write({f"{other}/c0/a.jpg": photo(8), f"{other}/c1/b.jpg": halved(texture(1))})
                self.assertEqual(self.leaks().keys(), {f"{one}/c1/1.jpg", f"{other}/c1/b.jpg"})
                described = subprocess.check_output(["dsverify", "describe", self.root], text=True)
                (finding,) = self.report("check", "--no-manifest", "--no-leaks")["findings"]
                named = re.search(r"it is in (\w+), and (\w+) has", finding["message"]).groups()
                self.assertCountEqual(re.findall(r"^  (\w+):$", described, re.MULTILINE), named)

    def test_splits_with_masks_are_no_groups_of_one_split(self):
        for first, split in enumerate(("train", "dev", "eval")):
            for n in range(4 * first, 4 * first + 4):
                mask = encoded(Image.new("L", (320, 240), n % 2), "PNG")
                self.write({f"{split}/images/{n}.jpg": photo(n), f"{split}/masks/{n}.png": mask})
        self.write({"eval/images/11.jpg": photo(4)})
        self.assertEqual(self.leaks().keys(), {"dev/images/4.jpg", "eval/images/11.jpg"})

    def test_classes_may_have_the_words_of_splits(self):
        for n, name in enumerate(("bullet_train", "test_tube", "car")):
            self.write({f"{name}/{name}.jpg": photo(n), f"{name}/shared.jpg": photo(9)})
        self.assertEqual(self.leaks(), {})
        self.assertIn("{class}/{id}.jpg", subprocess.check_output(["dsverify", "describe", self.root], text=True))

    def test_trainval_may_have_what_val_has(self):
        self.write({f"trainval/{n}.jpg": photo(n) for n in range(4)} | {"val/a.jpg": photo(3), "test/b.jpg": photo(5)})
        self.assertEqual(self.leaks(), {})

    def test_each_fold_is_judged_by_itself(self):
        splits = {(fold, n): "val" if n % 3 == fold else "train" for fold in range(3) for n in range(6)}
        self.write({f"fold{fold}/{split}/{n}.jpg": photo(n) for (fold, n), split in splits.items()})
        self.assertEqual(self.leaks(), {})
        self.write({"fold2/val/again.jpg": halved(texture(0))})
        self.assertEqual(self.leaks().keys(), {"fold2/train/0.jpg", "fold2/val/again.jpg"})

    def test_a_configuration_may_train_on_the_folder_that_validation_lists(self):
        self.write({f"images/{n}.jpg": photo(n) for n in range(4)})
        self.write({f"labels/{n}.txt": "0 0.5 0.5 0.2 0.2\n" for n in range(4)})
        self.write({"data.yaml": "train: images\nval: val.txt\nnames: [cat]\n", "val.txt": "./images/3.jpg\n"})
        self.assertEqual(self.leaks(), {"images/3.jpg": True})

    def test_samples_in_no_split_are_named(self):
        self.write({f"{folder}/{n}.jpg": photo(n) for n, folder in enumerate(("train", "val", "more", "more"))})
        (finding,) = self.report("check", "--no-manifest", "--no-leaks")["findings"]
        self.assertEqual(finding["code"], "no-splits")
        self.assertIn("2, such as more/2.jpg", finding["message"])


class Cleaning(Dataset):
    def clean(self, *flags):
        """Returns the codes, and what has changed. Nothing may be lost."""
        before = self.files()
        report = self.report("clean", "--no-leaks", "--quarantine", self.folder / "out", *flags)
        after = self.files()
        changed = {name: after.get(name) for name, content in before.items() if after.get(name) != content}
        for name in changed:
            self.assertEqual((self.folder / "out" / name).read_bytes(), before[name])
        return {each["code"] for each in report["findings"] if each["severity"] == "error"}, changed

    def test_a_leak_goes_from_training_with_its_labels_and_the_manifest_follows(self):
        for split, numbers in (("train", range(8)), ("val", range(8, 12))):
            self.write({f"images/{split}/{n}.jpg": photo(n) for n in numbers})
            self.write({f"labels/{split}/{n}.txt": "0 0.5 0.5 0.2 0.2\n" for n in numbers})
        self.write({"images/val/8.jpg": halved(texture(3)), "images/val/9.jpg": photo(4)})
        self.report("manifest")
        gone = [f"{kind}/train/{n}.{ending}" for kind, ending in (("images", "jpg"), ("labels", "txt")) for n in (3, 4)]
        codes, changed = self.clean()
        del changed["dsverify.manifest"]
        self.assertEqual((codes, changed), (set(), dict.fromkeys(gone)))
        self.assertEqual(self.report("check", "--no-leaks")["verdict"], "ok")

    def test_a_table_loses_its_row(self):
        rows = [[f"{n}.jpg", str(n % 2), "train" if n < 12 else "val"] for n in range(16)]
        self.write({f"images/{n}.jpg": photo(n) for n in range(15)} | {"images/15.jpg": halved(texture(2))})
        self.write({"labels.csv": "".join(",".join(row) + "\n" for row in [["image", "label", "split"], *rows])})
        codes, changed = self.clean()
        self.assertEqual((codes, changed.keys()), (set(), {"images/2.jpg", "labels.csv"}))
        self.assertEqual(list(csv.reader(changed["labels.csv"].decode().splitlines()))[1:], rows[:2] + rows[3:])

    def test_a_sample_that_two_lists_have_stays_for_validation(self):
        self.write({f"images/{n}.jpg": photo(n) for n in range(9)})
        lines = [f"images/{n}.jpg {n % 2}\n" for n in range(9)]
        self.write({"train.txt": "".join(lines[:7]), "val.txt": "".join(lines[6:])})
        self.assertEqual(self.clean(), (set(), {"train.txt": "".join(lines[:6]).encode()}))

    def test_the_lists_of_two_splits_may_be_equally_long(self):
        self.write({f"images/{n}.jpg": photo(n) for n in range(7)} | {"images/7.jpg": halved(texture(0))})
        self.write({"train.txt": listing(range(4)), "dev.txt": listing(range(4, 8))})
        self.assertEqual(self.clean(), (set(), {"images/0.jpg": None, "train.txt": listing(range(1, 4)).encode()}))

    def test_a_split_that_was_carved_out_of_training_keeps_its_samples(self):
        def table(numbers):
            return "image,label\n" + listing(numbers, "train/{}.jpg,0\n")

        flagged = "image,label,is_valid\n" + "".join(f"train/{n}.jpg,0,{n >= 6}\n" for n in range(9))
        tables = [{"train.csv": table(range(6)), f"{name}.csv": table(range(6, 9))} for name in ("dev", "rest")]
        for number, files in enumerate([*tables, {"labels.csv": flagged}]):
            with self.subTest(list(files)):
                self.root = self.folder / str(number) / "data"
                self.write({f"train/{n}.jpg": photo(n) for n in range(9)} | files)
                self.write({"test/a.jpg": halved(texture(7)), "test/b.jpg": photo(20)})
                self.assertEqual(self.clean()[1], {})

    def test_a_sample_that_any_fold_validates_on_stays(self):
        self.write({f"images/{n}.jpg": photo(n) for n in range(9)} | {"images/2.jpg": halved(texture(1))})
        for fold in range(3):
            self.write({f"fold{fold}_val.txt": listing(n for n in range(9) if n % 3 == fold)})
            self.write({f"fold{fold}_train.txt": listing(n for n in range(9) if n % 3 != fold)})
        self.assertEqual(self.leaks().keys(), {"images/1.jpg", "images/2.jpg"})
        # Lists of one length might be the two sides of pairs.
        codes, changed = self.clean("--ignore", "clean-unsure")
        self.assertEqual((codes, changed.keys()), (set(), {f"fold{fold}_train.txt" for fold in range(3)}))
        self.assertEqual(self.leaks(), {})

    def test_voc_keeps_in_trainval_what_val_has(self):
        self.write({f"JPEGImages/{n}.jpg": photo(n) for n in range(9)} | {"JPEGImages/8.jpg": halved(texture(0))})
        lists = {"train": range(5), "val": range(4, 7), "trainval": range(7), "test": (7, 8)}
        self.write({f"ImageSets/Main/{name}.txt": listing(numbers, "{}\n") for name, numbers in lists.items()})
        self.write({"ImageSets/Main/cat_train.txt": listing(range(5), "{}  1\n")})
        left = {"train": "1\n2\n3\n", "cat_train": "1  1\n2  1\n3  1\n", "trainval": "1\n2\n3\n4\n5\n6\n"}
        changed = {f"ImageSets/Main/{name}.txt": text.encode() for name, text in left.items()}
        self.assertEqual(self.clean(), (set(), changed | {"JPEGImages/0.jpg": None}))

    def test_nothing_goes_from_a_split_that_may_be_a_class(self):
        layouts = [
            ("train_station", "test_tube", False),
            ("bullet_train", "blood_test", False),
            ("cats_train", "cats_test", True),
            ("train_synthetic", "test", True),
            ("train/bullet_train", "val/bullet_train", True),
        ]
        for number, (one, other, is_sure) in enumerate(layouts):
            with self.subTest(one):
                self.folder /= str(number)
                self.root = self.folder / "data"
                self.write({f"{one}/{name}.jpg": photo(n) for n, name in enumerate("abc")})
                self.write({f"{other}/z.jpg": photo(0)})
                cleaned, refused = (set(), {f"{one}/a.jpg": None}), ({"split-overlap", "clean-unsure"}, {})
                self.assertEqual(self.clean(), cleaned if is_sure else refused)

    def test_nothing_goes_if_one_folder_is_both_splits(self):
        self.write({f"images/{n}.jpg": photo(n) for n in range(3)})
        self.write({f"labels/{n}.txt": "0 0.5 0.5 0.2 0.2\n" for n in range(3)})
        self.write({"data.yaml": "train: images\nval: images\nnames: [cat]\n"})
        self.assertEqual(self.clean(), ({"split-overlap", "clean-refused"}, {}))

    def test_nothing_goes_that_validation_links_to(self):
        self.write({f"train/{n}.jpg": photo(n) for n in range(4)} | {"val/9.jpg": photo(9)})
        os.symlink("../train/1.jpg", self.root / "val/link.jpg")
        self.assertEqual(self.clean(), ({"split-overlap", "clean-refused"}, {}))

    def test_a_leak_between_other_splits_stays_an_error(self):
        self.write({f"train/{n}0.jpg": photo(n) for n in range(4)} | {"val/a.jpg": photo(9), "val/b.jpg": photo(0)})
        self.write({"test/a.jpg": halved(texture(9))})
        self.assertEqual(self.clean(), ({"split-overlap"}, {"train/00.jpg": None}))

    def test_a_database_keeps_each_text_with_its_image(self):
        def pairs_in(split):
            with lmdb.open(str(self.root / split), readonly=True, lock=False) as database, database.begin() as records:
                numbers = range(1, int(records.get(b"num-samples")) + 1)
                return [(records.get(b"image-%09d" % n), records.get(b"label-%09d" % n)) for n in numbers]

        self.root.mkdir(parents=True)
        for split, images in (("train", [photo(n) for n in range(5)]), ("val", [photo(8), halved(texture(1))])):
            with lmdb.open(str(self.root / split), lock=False) as database, database.begin(write=True) as records:
                records.put(b"num-samples", b"%d" % len(images))
                for number, image in enumerate(images, 1):
                    records.put(b"image-%09d" % number, image)
                    records.put(b"label-%09d" % number, b"word %d" % number)
        before = pairs_in("train")
        codes, changed = self.clean()
        self.assertEqual((codes, changed.keys()), (set(), {"train/data.mdb"}))
        self.assertEqual(pairs_in("train"), before[:1] + before[2:])

    def test_a_shard_loses_the_whole_sample(self):
        self.write({f"{n}.jpg": photo(n) for n in range(4)} | {f"{n}.cls": str(n) for n in range(4)})
        with tarfile.open(self.folder / "shard", "w") as shard:
            for path in sorted(self.root.iterdir()):
                shard.add(path, path.name)
                path.unlink()
        self.write({"train-000.tar": (self.folder / "shard").read_bytes()})
        self.write({"val/a.png": COPIES["64x64.png"](texture(2))})
        self.assertEqual(self.clean()[0], set())
        with tarfile.open(self.root / "train-000.tar") as shard:
            self.assertEqual(shard.getnames(), [f"{n}.{ending}" for n in (0, 1, 3) for ending in ("cls", "jpg")])
