"""The HTML report in a real browser: Chromium, with no network."""

import io
import json
import pickle
import random
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from PIL import Image, ImageOps
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

HOSTILE = "<img src=x onerror=document.title='run'>.jpg"
WRITERS = Path(__file__).parents[2] / "build-writers/bin/python"
WRITE_PARQUET = """import pickle, sys, pyarrow.parquet
pyarrow.parquet.write_table(pyarrow.Table.from_pylist(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)"""


def plain_png(shade):
    Image.new("L", (80, 40), 99 * shade).save(stored := io.BytesIO(), "PNG")
    return stored.getvalue()


def write_dataset(root):
    for folder in ("images", "masks"):
        (root / folder).mkdir(parents=True)
    for number in range(10):
        Image.new("RGB", (80, 40), "white").save(root / f"images/{number}.jpg")
        Image.new("L", (40 if number == 2 else 80, 40), int(number != 1)).save(root / f"masks/{number}.png")
    # Stored on its side, with its black half at the top once it is upright.
    turned, exif = Image.new("RGB", (40, 80), "white"), Image.Exif()
    turned.paste("black", (0, 0, 20, 80))
    exif[0x0112] = 6
    turned.save(root / "images/1.jpg", exif=exif.tobytes())
    names = [f"{number}.jpg" for number in range(10)] + [HOSTILE]
    triangle = [16, 4, 48, 24, 16, 24]
    coco = {
        "images": [{"id": i, "file_name": name, "width": 80, "height": 40} for i, name in enumerate(names)],
        "annotations": [
            {"id": 1, "image_id": 1, "category_id": 1, "bbox": [60, 20, 40, 10]},
            {"id": 2, "image_id": 3, "category_id": 1, "bbox": [8, 4, 40, 20], "segmentation": [triangle]},
        ],
        "categories": [{"id": 1, "name": HOSTILE}],
    }
    (root / "train.json").write_text(json.dumps(coco))
    noise = Image.frombytes("L", (20, 10), random.Random(1).randbytes(200)).resize((80, 40))
    noise.convert("RGB").save(root / "images/4.jpg")
    (root / "val").mkdir()
    ImageOps.mirror(noise).convert("RGB").save(root / "val/mirrored.jpg")
    for number in range(3):
        Image.new("RGB", (80, 40), (number, 99, 0)).save(root / f"val/plain{number}.jpg")


@unittest.skipUnless(shutil.which("chromedriver"), "Chromium is not installed")
class Page(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        write_dataset(folder / "data")
        cls.page = folder / "page.html"
        words = ["dsverify", "check", folder / "data", "--no-manifest", "--no-leaks", "--html", cls.page]
        subprocess.run(words, capture_output=True, check=False)
        options = webdriver.ChromeOptions()
        for flag in ("--headless=new", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1000,1400"):
            options.add_argument(flag)
        options.add_argument("--disable-background-networking")
        options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE localhost")
        cls.browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        cls.addClassCleanup(cls.browser.quit)

    def setUp(self):
        self.browser.get(self.page.as_uri())

    def shown(self):
        articles = self.browser.find_elements(By.TAG_NAME, "article")
        return [article.find_element(By.TAG_NAME, "small").text for article in articles if article.is_displayed()]

    def drawing_of(self, name):
        figure = f"//div[@class='gallery']/figure[contains(., '{name}')]"
        return self.browser.find_element(By.XPATH, f"{figure}/*[name()='svg']")

    def assert_lies_at(self, drawing, selector, expected):
        """In fractions of the picture, as the browser has laid them out."""
        picture, part = (drawing.find_element(By.CSS_SELECTOR, each).rect for each in (".picture", selector))
        found = [(part[axis] - picture[axis]) / picture[side] for axis, side in (("x", "width"), ("y", "height"))]
        found += [part[side] / picture[side] for side in ("width", "height")]
        for got, due in zip(found, expected, strict=False):
            self.assertAlmostEqual(got, due, delta=0.06)

    def test_a_box_is_drawn_where_it_lies_on_the_upright_image(self):
        drawing = self.drawing_of("images/1.jpg")
        self.assert_lies_at(drawing, "rect.bad", [0.75, 0.5, 0.5, 0.25])
        shot = Image.open(io.BytesIO(drawing.find_element(By.CSS_SELECTOR, ".picture").screenshot_as_png)).convert("L")
        self.assertLess(shot.getpixel((shot.width // 4, shot.height // 4)), 50)
        self.assertGreater(shot.getpixel((shot.width // 4, shot.height * 3 // 4)), 200)

    def test_a_mask_is_drawn_at_its_own_size(self):
        drawing = self.drawing_of("images/2.jpg")
        self.assert_lies_at(drawing, ".mask", [0, 0, 0.5, 1])
        shot = Image.open(io.BytesIO(drawing.find_element(By.CSS_SELECTOR, ".picture").screenshot_as_png))
        left, right = (shot.getpixel((shot.width * part // 4, shot.height // 2)) for part in (1, 3))
        self.assertNotEqual(left, right)

    def test_a_healthy_sample_has_its_box_its_polygon_and_its_mask_until_they_are_turned_off(self):
        drawing = self.drawing_of("images/3.jpg")
        self.assert_lies_at(drawing, "rect", [0.1, 0.1, 0.5, 0.5])
        self.assert_lies_at(drawing, ".polygon", [0.2, 0.1, 0.4, 0.5])
        for is_white in (False, True):
            shot = Image.open(io.BytesIO(drawing.screenshot_as_png)).convert("RGB")
            self.assertEqual(min(shot.getpixel((shot.width * 9 // 10, shot.height // 2))) > 250, is_white)
            self.browser.find_element(By.ID, "labels").click()

    def test_classes_are_counted_in_each_split_with_the_backgrounds(self):
        rows = self.browser.find_elements(By.CSS_SELECTOR, ".classes tr")
        cells = [[cell.text for cell in row.find_elements(By.CSS_SELECTOR, "td, th") if cell.text] for row in rows]
        self.assertEqual(cells[0], ["train\n10 samples", "val\n4 samples"])
        self.assertEqual(cells[1:], [["background (no label)", "8", "–"], [HOSTILE, "2", "–"]])

    def open_page_of(self, files):
        """Returns what is written about each sample."""
        root = Path(self.enterContext(tempfile.TemporaryDirectory()), "data")
        for name, content in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
        subprocess.run(["dsverify", "inspect", root, "--html", root.with_suffix(".html")], capture_output=True)
        self.browser.get(root.with_suffix(".html").as_uri())
        figures = self.browser.find_elements(By.CSS_SELECTOR, ".gallery figure")
        return [figure.get_attribute("textContent") for figure in figures]

    def test_each_sample_has_the_name_of_its_own_class(self):
        images = {f"images/{number}.png": plain_png(number) for number in range(2)}
        from_one = images | {"train.txt": "images/0.png 1\nimages/1.png 2\n"}
        for files in (
            from_one | {"classes.txt": "owl\nyak\n"},
            from_one | {"classes.txt": "1 owl\n2 yak\n3 elk\n"},
            images | {"train.txt": "images/0.png 0\nimages/1.png 1\n", "classes.txt": "owl\nyak\n"},
            images | {"train.csv": "filename, yak, owl\nimages/0.png, 0, 1\nimages/1.png, 1, 0\n"},
        ):
            with self.subTest(list(files.values())[2:]):
                names = [re.findall("owl|yak|elk", text) for text in self.open_page_of(files)]
                self.assertEqual(names, [["owl"], ["yak"]])

    def test_numbered_folders_are_not_renamed_by_their_numbers(self):
        files = {f"train/{number}/a.png": plain_png(number) for number in (1, 2)} | {"classes.txt": "owl\nyak\nelk\n"}
        self.assertEqual([re.findall("owl|yak|elk", text) for text in self.open_page_of(files)], [[], []])

    def test_a_row_and_its_objects_have_classes_of_their_own(self):
        def classes(*names):
            return {"_type": "ClassLabel", "names": names}

        objects = {"category": {"_type": "List", "feature": classes("elk", "ant")}}
        features = {"image": {"_type": "Image"}, "label": classes("owl", "yak"), "objects": objects}
        row = {"image": {"bytes": plain_png(0)}, "label": 0, "objects": {"bbox": [[1, 1, 9, 9]], "category": [1]}}
        written = pickle.dumps(([row], None, {"huggingface": json.dumps({"info": {"features": features}})}))
        table = subprocess.run([WRITERS, "-c", WRITE_PARQUET], input=written, capture_output=True, check=True).stdout
        (text,) = self.open_page_of({"train.parquet": table})
        self.assertEqual(set(re.findall("owl|yak|elk|ant", text)), {"owl", "ant"})

    def test_a_leak_lies_beside_its_original(self):
        original, copy = self.browser.find_elements(By.CSS_SELECTOR, ".pair figure")
        self.assertIn("images/4.jpg", original.text)
        self.assertIn("val/mirrored.jpg", copy.text)
        self.assertEqual(original.rect["y"], copy.rect["y"])
        self.assertEqual(self.browser.find_element(By.TAG_NAME, "h3").text, "Near copies in train and val")

    def test_it_has_the_description_and_needs_no_other_file(self):
        printed = subprocess.run(["dsverify", "describe", self.page.with_name("data")], capture_output=True, text=True)
        self.assertEqual(self.browser.find_element(By.TAG_NAME, "pre").get_attribute("textContent"), printed.stdout)
        self.assertEqual(self.browser.execute_script("return performance.getEntriesByType('resource').length"), 0)

    def test_the_filter_goes_by_words_and_by_severity(self):
        self.assertEqual(self.shown(), ["file-missing", "pair-mismatch", "split-overlap", "odd-annotation"])
        severity = Select(self.browser.find_element(By.TAG_NAME, "select"))
        severity.select_by_visible_text("warning")
        self.assertEqual(self.shown(), ["odd-annotation"])
        severity.select_by_visible_text("all")
        self.browser.find_element(By.TAG_NAME, "input").send_keys("MASKS/2")
        self.assertEqual(self.shown(), ["pair-mismatch"])
        items = [item.text for item in self.browser.find_elements(By.TAG_NAME, "li") if item.is_displayed()]
        self.assertEqual(items, ["masks/2.png pair-mismatch"])

    def test_a_name_stays_text(self):
        self.assertIn(HOSTILE, self.browser.find_element(By.TAG_NAME, "article").text)
        self.assertNotEqual(self.browser.title, "run")
