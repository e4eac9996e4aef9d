"""dsverify.open and good_indices. py-lmdb and tarfile write the data, and PyTorch loads it."""

import concurrent.futures
import io
import os
import pickle
import random
import shutil
import tarfile
import tempfile
import threading
import unittest
from pathlib import Path

import lmdb

import dsverify

RECORDS = {b"%04d.bin" % number: random.Random(number).randbytes(9000 if number % 3 else 200) for number in range(120)}


def write_database(path, records=RECORDS):
    with lmdb.open(str(path), map_size=1 << 26) as db, db.begin(write=True) as transaction:
        for key, value in records.items():
            transaction.put(key, value)


def write_tar(path):
    with tarfile.open(path, "w") as archive:
        for key, value in RECORDS.items():
            member = tarfile.TarInfo(key.decode())
            member.size = len(value)
            archive.addfile(member, io.BytesIO(value))


def write_folder(path):
    path.mkdir()
    for key, value in RECORDS.items():
        (path / key.decode()).write_bytes(value)


WRITERS = {"db": write_database, "shard.tar": write_tar, "folder": write_folder}


def place_of(dataset, key):
    files = [dataset] if dataset.is_file() else sorted(dataset.iterdir())
    return next((file, at) for file in files if (at := file.read_bytes().find(RECORDS[key])) >= 0)


def flip(dataset, key):
    file, at = place_of(dataset, key)
    with open(file, "r+b") as opened:
        os.pwrite(opened.fileno(), bytes([RECORDS[key][100] ^ 1]), at + 100)


def cut(dataset, key):
    file, at = place_of(dataset, key)
    os.truncate(file, at + 100)


class Samples:
    """A PyTorch dataset. One that forgives gives None for a damaged record."""

    def __init__(self, records, forgives):
        self.records, self.forgives = records, forgives

    def __len__(self):
        return len(self.records)

    def __getitem__(self, position):
        key = self.records.key_at(position)
        try:
            return key, self.records[key]
        except dsverify.DamagedRecord:
            if self.forgives:
                return key, None
            raise


class WithData(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def make(self, name):
        WRITERS[name](self.folder / name)
        dsverify.manifest(self.folder / name)
        return self.folder / name

    def each_kind(self):
        return [self.make(name) for name in WRITERS]


class Reading(WithData):
    def test_it_is_a_mapping_of_what_was_written(self):
        for dataset in self.each_kind():
            for options in ({}, {"no_manifest": True}):
                with self.subTest(dataset.name, **options), dsverify.open(dataset, **options) as records:
                    self.assertEqual(list(records.items()), list(RECORDS.items()))
                    self.assertEqual((records.key_at(42), records.key_at(-1)), (b"0042.bin", b"0119.bin"))
                    self.assertEqual(records["0001.bin"], RECORDS[b"0001.bin"])
                    self.assertEqual((b"0" in records, 1 in records, records.get(b"z")), (False, False, None))
                    self.assertRaises(KeyError, records.__getitem__, b"")
                    self.assertRaises(IndexError, records.key_at, 120)
                self.assertRaisesRegex(ValueError, "closed", len, records)

    def test_damage_is_raised_for_its_own_records_and_keeps_the_positions(self):
        for dataset in self.each_kind():
            with self.subTest(dataset.name):
                before = dsverify.open(dataset)
                self.assertEqual(dict(before), RECORDS)
                flip(dataset, b"0007.bin")
                cut(dataset, b"0119.bin")
                for records in (before, dsverify.open(dataset), pickle.loads(pickle.dumps(before))):
                    self.assertEqual((list(records), records[b"0008.bin"]), (list(RECORDS), RECORDS[b"0008.bin"]))
                    for key in (b"0007.bin", b"0119.bin"):
                        with self.assertRaises(dsverify.DamagedRecord) as raised:
                            records.get(key)
                        self.assertEqual(pickle.loads(pickle.dumps(raised.exception)).key, key)

    def test_a_manifest_is_needed_unless_that_is_waived(self):
        write_database(self.folder / "db")
        with self.assertRaises(dsverify.DatasetError) as raised:
            dsverify.open(self.folder / "db")
        self.assertEqual(raised.exception.report.findings[0]["code"], "no-manifest")
        self.assertRaises(dsverify.DatasetError, dsverify.open, self.folder / "absent", no_manifest=True)

    def test_a_copy_in_another_process_refuses_another_version(self):
        dataset = self.make("db")
        records = dsverify.open(dataset)
        write_database(dataset, {b"0000.bin": b"other"})
        dsverify.manifest(dataset, update=True)
        self.assertRaisesRegex(dsverify.DatasetError, "another version", len, pickle.loads(pickle.dumps(records)))
        self.assertRaises(dsverify.DamagedRecord, records.get, b"0000.bin")
        self.assertEqual(records[b"0001.bin"], RECORDS[b"0001.bin"])

    def test_it_does_not_depend_on_the_working_folder(self):
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.make("folder"))
        records = dsverify.open(".")
        os.chdir("/")
        self.assertEqual((dict(records), dict(pickle.loads(pickle.dumps(records)))), (RECORDS, RECORDS))

    def test_a_fork_among_reading_threads_can_read(self):
        records = dsverify.open(self.make("db"))
        ended = threading.Event()

        def read_on():
            while not ended.is_set():
                assert dict(records) == RECORDS

        with concurrent.futures.ThreadPoolExecutor() as pool:
            readers = [pool.submit(read_on) for _ in range(3)]
            statuses = set()
            for _ in range(30):
                if (child := os.fork()) == 0:
                    os._exit(dict(records) != RECORDS)
                statuses.add(os.waitpid(child, 0)[1])
            ended.set()
        self.assertEqual((statuses, [reader.result() for reader in readers]), ({0}, [None] * 3))


class DataLoader(WithData):
    def loader(self, dataset, context, forgives):
        import torch.utils.data

        samples = Samples(dsverify.open(dataset), forgives)
        return torch.utils.data.DataLoader(
            samples,
            batch_size=4,
            num_workers=2,
            collate_fn=list,
            multiprocessing_context=context,
            persistent_workers=True,
        )

    def test_workers_outlive_a_file_that_is_cut_and_changed_beneath_them(self):
        for name, context in [("db", "fork"), ("db", "spawn"), ("shard.tar", "fork"), ("folder", "spawn")]:
            with self.subTest(name, context=context):
                shutil.rmtree(self.folder / name, ignore_errors=True)
                dataset = self.make(name)
                loader = self.loader(dataset, context, forgives=True)
                self.assertEqual({key: value for batch in loader for key, value in batch}, RECORDS)
                loaded = {}
                for number, batch in enumerate(loader):
                    loaded.update(batch)
                    if number == 2:
                        flip(dataset, b"0070.bin")
                        cut(dataset, b"0118.bin")
                lost = {key for key, value in loaded.items() if value is None}
                self.assertLessEqual({b"0070.bin", b"0118.bin"}, lost)
                self.assertEqual(loaded, RECORDS | dict.fromkeys(lost))
                self.assertLess(len(lost), 60)

    def test_the_error_reaches_the_main_process_with_its_key(self):
        dataset = self.make("db")
        flip(dataset, b"0070.bin")
        for context in ("fork", "spawn"):
            with self.assertRaises(dsverify.DamagedRecord) as raised:
                list(self.loader(dataset, context, forgives=False))
            self.assertEqual(raised.exception.key, b"0070.bin")


class GoodIndices(WithData):
    def test_keys_are_kept_in_the_loaders_own_order(self):
        for dataset in self.each_kind():
            with self.subTest(dataset.name):
                flip(dataset, b"0001.bin")
                report = dsverify.check(dataset)
                self.assertEqual(report.good_indices([b"0002.bin", b"0001.bin", "0000.bin"]), [0, 2])
                self.assertEqual(len(report.good_indices(dsverify.open(dataset))), 119)

    def test_whatever_is_kept_after_seeded_damage_can_be_read(self):
        dataset = self.make("db")
        sound = (dataset / "data.mdb").read_bytes()
        answered = 0
        for seed in range(100):
            chance, damaged = random.Random(seed), bytearray(sound)
            at = chance.randrange(len(sound) // 4096) * 4096 + chance.choice([0, 8, 12, 20, 4000])
            damaged[at : at + 4] = chance.randbytes(4)
            (dataset / "data.mdb").write_bytes(damaged[: chance.randrange(len(sound))] if seed % 4 == 0 else damaged)
            try:
                kept = dsverify.check(dataset).good_indices(RECORDS)
            except dsverify.DatasetError:
                continue
            records = dsverify.open(dataset)
            self.assertTrue(all(records[key] == RECORDS[key] for key in map(records.key_at, kept)))
            answered += 1
        self.assertGreater(answered, 60)

    def test_a_path_may_be_spelt_in_any_way_that_leads_to_its_file(self):
        dataset = self.make("folder")
        flip(dataset, b"0001.bin")
        (dataset / "0002.bin").unlink()
        (self.folder / "link").symlink_to(dataset)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        for checked in ("folder", "link/", dataset):
            report = dsverify.check(checked)
            for root in ("", "folder/", "./link/", f"{dataset}/", "folder/../folder/"):
                paths = [f"{root}000{number}.bin" for number in range(4)]
                for items in (
                    paths,
                    map(Path, paths),
                    [(path, 1) for path in paths],
                    [{"path": path} for path in paths],
                ):
                    self.assertEqual(report.good_indices(items), [0, 3])
        self.assertEqual(report.good_indices([("0000.bin", "0001.bin"), ("0000.bin", "0003.bin")]), [1])

    def test_an_item_of_which_the_check_says_nothing_is_refused(self):
        report = dsverify.check(self.make("folder"))
        write_folder(self.folder / "other")
        (self.folder / "folder/later.bin").touch()
        for item in (
            self.folder / "other/0000.bin",
            "absent.bin",
            "later.bin",
            3,
            {"bytes": b"...", "path": "0000.bin"},
        ):
            self.assertRaises(dsverify.UsageError, report.good_indices, [item])

    def test_a_file_that_is_excluded_is_not_vouched_for(self):
        write_folder(self.folder / "logs")
        (self.folder / "a.bin").touch()
        dsverify.manifest(self.folder, exclude="logs")
        self.assertRaises(dsverify.UsageError, dsverify.require(self.folder).good_indices, ["a.bin", "logs/0000.bin"])

    def test_a_key_that_is_spelt_in_another_way_is_not_taken_for_a_good_one(self):
        for dataset in (self.make("db"), self.make("shard.tar")):
            flip(dataset, b"0007.bin")
            for item in (b"0007", "./0007.bin", (dataset, 7), (dataset, 120)):
                self.assertRaises(dsverify.UsageError, dsverify.check(dataset).good_indices, [b"0001.bin", item])

    def test_ranks_agree_without_a_manifest_too(self):
        for path in ("a/ant/0.bin", "a/ant/1.bin", "a/bee/0.bin", "b/ant/0.bin", "b/bee/0.bin", "b/bee/2.bin"):
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_text(path)

        def kept_in(name):
            reports = {each: dsverify.check(self.folder / each, no_manifest=True) for each in "ab"}
            return reports[name].good_indices(sorted(self.folder.glob(f"{name}/*/*")), peers=reports.values())

        self.assertEqual((kept_in("a"), kept_in("b")), ([0, 2], [0, 1]))
        shutil.rmtree(self.folder / "b/ant")
        for name in "ab":
            self.assertRaisesRegex(dsverify.DatasetError, "number the classes", kept_in, name)

    def test_records_of_several_containers_are_named_with_their_paths(self):
        write_database(self.folder / "db")
        write_tar(self.folder / "shard.tar")
        dsverify.manifest(self.folder)
        flip(self.folder / "db", b"0001.bin")
        report = dsverify.check(self.folder)
        self.assertEqual(report.good_indices([("db", b"0001.bin"), (self.folder / "shard.tar", "0001.bin")]), [1])
        self.assertRaises(dsverify.UsageError, report.good_indices, [b"0001.bin"])

    def test_a_class_that_is_lost_from_another_split_does_not_matter(self):
        for path in ("train/ant", "train/bee", "val/ant", "val/bee"):
            (self.folder / path).mkdir(parents=True)
            (self.folder / path / "0.bin").write_text(path)
        dsverify.manifest(self.folder)
        shutil.rmtree(self.folder / "val/ant")
        self.assertEqual(dsverify.check(self.folder).good_indices(self.folder.glob("train/*/*")), [0, 1])

    def test_it_raises_unless_the_check_was_complete(self):
        dataset = self.make("db")
        for options in ({"quick": True}, {"sample": "5%"}, {"shard": "0/2"}):
            self.assertRaises(dsverify.DatasetError, dsverify.check(dataset, **options).good_indices, RECORDS)

    def test_it_raises_where_labels_could_be_wrong(self):
        image = Path(__file__).parents[2] / "testdata/samples/still.jpg"
        for name in ("ant", "bee", "cat"):
            (self.folder / name).mkdir()
            shutil.copy(image, self.folder / name)
        (self.folder / "labels.csv").write_text("1")
        dsverify.manifest(self.folder)

        def expect_refusal(reason):
            with self.assertRaisesRegex(dsverify.DatasetError, reason):
                dsverify.check(self.folder).good_indices(self.folder.glob("*/*.jpg"))

        (self.folder / "labels.csv").write_text("2")
        expect_refusal("part of no item")
        (self.folder / "labels.csv").write_text("1")
        shutil.copytree(self.folder / "ant", self.folder / "ape")
        expect_refusal("number the classes")
        (self.folder / "ape/still.jpg").unlink()
        expect_refusal("number the classes")
        shutil.rmtree(self.folder / "ape")
        shutil.rmtree(self.folder / "ant")
        expect_refusal("number the classes")

    def test_ranks_with_copies_of_their_own_agree(self):
        copies = [self.make("folder"), shutil.copytree(self.folder / "folder", self.folder / "copy")]
        flip(copies[0], b"0001.bin")
        (copies[1] / "0002.bin").unlink()
        reports = pickle.loads(pickle.dumps([dsverify.check(copy) for copy in copies]))
        for copy, report in zip(copies, reports, strict=True):
            paths = sorted(copy.glob("*.bin"))
            kept = [paths[index].name.encode() for index in report.good_indices(paths, peers=reports)]
            self.assertEqual(kept, [key for key in RECORDS if key not in (b"0001.bin", b"0002.bin")])
