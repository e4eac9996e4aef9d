"""What a real loader refuses or drops has to be named. What it loads whole is an error only if it is wrong data.

The loaders in `Quick` install cheaply. tests/system/loaders.sh runs the others.
"""
import importlib
import os
import unittest

from loaders import trial

SEEDS = range(100 * int(os.environ.get("DSVERIFY_TEST_ROUNDS", "1")))


class Agreement(unittest.TestCase):
    def agree_with(self, name):
        counts, disagreements = trial.run(importlib.import_module(f"loaders.{name}"), SEEDS)
        print(f"{name}: {counts}", flush=True)
        self.assertEqual(len(disagreements), 0, "\n".join(["", *disagreements]))
        # A loader that is not installed properly would refuse everything.
        self.assertIn("whole", counts)
        self.assertIn("refused", counts)


class Quick(Agreement):
    def test_pycocotools(self):
        self.agree_with("coco")

    def test_element_tree(self):
        self.agree_with("voc")

    def test_pandas(self):
        self.agree_with("tables")


class WithPyTorch(Agreement):
    def test_ultralytics(self):
        self.agree_with("yolo")

    def test_image_folder(self):
        self.agree_with("folders")

    def test_hugging_face(self):
        self.agree_with("hub")
