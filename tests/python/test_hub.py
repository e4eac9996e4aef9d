"""hf:// sources, behind a server that Hugging Face's own client takes for the Hub."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path
from urllib.parse import parse_qs, quote, unquote, urlsplit

import lmdb
from sources import files_below, flip
from web import WithServer

SOURCE = "hf://datasets/team/train"
TOKEN = "hf_secret"


def entry_of(path, content):
    """All but text is in LFS, and Git then has a pointer in its place."""
    entry = {"type": "file", "path": path, "size": len(content)}
    if not path.endswith((".txt", "empty")):
        entry["lfs"] = {"oid": hashlib.sha256(content).hexdigest(), "size": len(content), "pointerSize": 130}
        content = b"a pointer to " + content[:20]
    return entry | {"oid": hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()}


class Hub(WithServer, unittest.TestCase):
    """A private dataset, whose listings have three entries to a page, and whose large files lie on another host."""

    def setUp(self):
        super().setUp()
        (self.source / "dsverify.manifest").unlink()
        self.store = self.serve("127.0.0.2")
        self.store.meddle = lambda request: False
        self.env |= {"HF_ENDPOINT": self.server.url, "HF_TOKEN": TOKEN}
        self.env["DSVERIFY_CACHE_DIR"] = str(self.scratch / "cache")
        self.revisions, self.trees = {}, {}
        self.commit()

    def commit(self, revision="main"):
        commit = f"{len(self.trees) + 1:040x}"
        shutil.copytree(self.source, self.served / commit)
        files = sorted(files_below(self.source).items())
        self.trees[commit] = [entry_of(str(path), content) for path, content in files]
        self.revisions |= {revision: commit, commit: commit}
        self.stored = self.served / commit
        return commit

    def meddle(self, request):
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return request.answer(401, fields={"X-Error-Code": "RepoNotFound"})
        url = urlsplit(request.path)
        if url.path.startswith("/api/resolve-cache/"):
            request.path = url.path.removeprefix("/api/resolve-cache")
            return False
        asked = re.fullmatch(r"(?:/api)?/datasets/team/train/(\w+)/([^/]+)/?(.*)", url.path)
        if not asked:
            return request.answer(404, fields={"X-Error-Code": "RepoNotFound"})
        verb, commit, path = asked[1], self.revisions.get(unquote(asked[2])), unquote(asked[3])
        if not commit:
            return request.answer(404, fields={"X-Error-Code": "RevisionNotFound"})
        if verb == "revision":
            return request.answer(200, json.dumps({"id": "team/train", "sha": commit}).encode())
        sent = self.send_tree(request, commit, path) if verb == "tree" else self.resolve(request, commit, path)
        return sent or request.answer(404, fields={"X-Error-Code": "EntryNotFound"})

    def send_tree(self, request, commit, folder):
        url = urlsplit(request.path)
        files = [entry for entry in self.trees[commit] if entry["path"].startswith(folder and folder + "/")]
        entries = files and [{"type": "directory", "path": "cat", "oid": commit, "size": 0}, *files]
        start = int(parse_qs(url.query).get("cursor", [0])[0])
        link = {"Link": f'<{self.server.url}{url.path}?cursor={start + 3}>; rel="next"'}
        page = json.dumps(entries[start : start + 3]).encode()
        return entries and request.answer(200, page, link if start + 3 < len(entries) else {})

    def resolve(self, request, commit, path):
        entry = next((entry for entry in self.trees[commit] if entry["path"] == path), None)
        if entry is None:
            return False
        place = f"{self.store.url if 'lfs' in entry else '/api/resolve-cache'}/{commit}/{quote(path)}"
        return request.answer(302 if "lfs" in entry else 307, fields={"Location": place})

    def data_in(self, folder):
        return {path: content for path, content in files_below(folder).items() if "dsverify.manifest" not in path.name}

    def assert_syncs(self, address=SOURCE):
        report = self.dsverify("sync", address, self.copy)
        self.assertTrue(self.data_in(self.copy) == self.data_in(self.source))
        self.dsverify("check", self.copy, "--strict")
        return report

    def test_hugging_faces_client_reads_this_server_as_dsverify_does(self):
        script = """if True:
            import huggingface_hub as hub, json
            api, where = hub.HfApi(), {"repo_id": "team/train", "repo_type": "dataset"}
            files = [each for each in api.list_repo_tree(**where, recursive=True) if hasattr(each, "lfs")]
            with hub.get_session().stream("GET", hub.hf_hub_url(filename="0.tar", **where), follow_redirects=True,
                                          headers=hub.utils.build_hf_headers()) as reply:
                size = len(reply.read())
            hashes = {each.path: each.lfs.sha256 if each.lfs else each.blob_id for each in files}
            print(json.dumps([api.dataset_info("team/train", revision="main", expand=["sha"]).sha, hashes, size]))"""
        python = Path(__file__).parents[2] / "build-writers/bin/python"
        env = self.env | {"HF_HUB_DISABLE_TELEMETRY": "1"}
        commit, hashes, size = json.loads(subprocess.check_output([python, "-c", script], env=env))
        self.assertEqual((commit, size), (self.revisions["main"], (self.source / "0.tar").stat().st_size))
        self.assertEqual(hashes["large.bin"], hashlib.sha256((self.source / "large.bin").read_bytes()).hexdigest())
        self.assertEqual(hashes["empty"], subprocess.getoutput("git hash-object /dev/null"))
        self.assertEqual(len(hashes), self.dsverify("check", SOURCE)["coverage"]["files"])

    def test_a_sync_needs_no_manifest_and_leaves_the_one_that_manifest_would_write(self):
        with lmdb.open(str(self.source / "db"), lock=False) as database, database.begin(write=True) as writing:
            writing.put(b"key", b"value")
        self.commit()
        report = self.assert_syncs()
        self.assertEqual(report["bytes_fetched"], sum(map(len, self.data_in(self.source).values())))
        self.assertEqual(report["dataset_id"], self.dsverify("manifest", self.source)["dataset_id"])
        self.assertEqual(*((top / "dsverify.manifest").read_bytes() for top in (self.copy, self.source)))
        self.assertEqual(sum("large.bin" in path for path, _ in self.server.requests), 1)

    def test_the_same_commit_is_not_listed_again_and_is_mended_by_extents(self):
        self.assert_syncs()
        self.server.requests.clear()
        flip(self.copy / "large.bin", 5_000_000)
        self.assertEqual(self.assert_syncs()["bytes_fetched"], 512 * 1024)
        self.assertFalse(any("/tree/" in path for path, _ in self.server.requests))

    def test_a_new_commit_fetches_what_has_changed_and_keeps_an_edit(self):
        first = self.revisions["main"]
        self.assert_syncs()
        flip(self.source / "large.bin", 7)
        (self.source / "cat/0.jpg").unlink()
        (self.source / "new.txt").write_text("new")
        self.commit()
        (self.copy / "empty").write_text("mine")
        before = files_below(self.copy)
        planned = self.dsverify("sync", SOURCE, self.copy, "--dry-run", status=1)
        self.assertTrue(files_below(self.copy) == before)
        done = self.assert_syncs()
        self.assertEqual((planned["bytes_to_fetch"], done["bytes_fetched"]), (9_000_003, 9_000_003))
        for report in (planned, done):
            self.assertEqual((report["files_written"], report["files_removed"]), (3, 1))
            (kept,) = (finding for finding in report["findings"] if finding["severity"] == "note")
            self.assertEqual((kept["code"], kept["count"]), ("replaced", 1))
            self.assertIn("empty", str(kept))
        self.dsverify("undo", self.copy)
        self.assertEqual((self.copy / "empty").read_text(), "mine")
        self.dsverify("sync", f"{SOURCE}@{first}", self.copy)
        self.assertTrue(self.data_in(self.copy) == self.data_in(self.served / first))

    def test_a_dry_run_foresees_what_the_sync_then_does(self):
        def outcome(report, bytes_key):
            findings = [each for each in report["findings"] if each["code"] not in ("sync-needed", "file-extra")]
            counts = [report[key] for key in (bytes_key, "files_written", "files_moved", "files_removed")]
            return counts, [(each["code"], each.get("path"), each.get("count")) for each in findings]

        def assert_foreseen(address, place, *flags):
            planned = self.dsverify("sync", address, place, "--dry-run", *flags, status=1)
            done = self.dsverify("sync", address, place, *flags)
            self.assertEqual(outcome(planned, "bytes_to_fetch"), outcome(done, "bytes_fetched"))

        (self.source / "labels.cache").write_text("a trainer's")
        self.commit()
        assert_foreseen(SOURCE, self.copy)
        assert_foreseen(f"{SOURCE}/0.tar", self.scratch / "mine.tar")
        (self.copy / "cat/.DS_Store").write_text("a file manager's")
        (self.copy / "large.bin").write_text("mine")
        (self.source / "cat/0.jpg").rename(self.source / "moved.jpg")
        self.commit()
        assert_foreseen(SOURCE, self.copy)
        shutil.rmtree(self.source / "cat")
        self.commit()
        assert_foreseen(SOURCE, self.copy, "--discard")

        (self.copy / "empty").write_text("mine")
        (self.source / "empty").unlink()
        (self.source / "empty").mkdir()
        (self.source / "empty/new.txt").write_text("new")
        self.commit()
        for flags in (["--dry-run"], []):
            self.assertIn("repair-refused", self.codes("sync", SOURCE, self.copy, *flags, status=1))
        self.assertEqual((self.copy / "empty").read_text(), "mine")

    def test_a_dry_run_foresees_that_a_database_with_commits_of_its_own_stays(self):
        def add_record(top, key):
            with lmdb.open(str(top / "db"), lock=False) as database, database.begin(write=True) as writing:
                writing.put(key, b"value")

        add_record(self.source, b"first")
        self.commit()
        self.assert_syncs()
        add_record(self.copy, b"mine")
        add_record(self.source, b"theirs")
        self.commit()
        planned, done = (self.codes("sync", SOURCE, self.copy, *flags, status=1) for flags in (["--dry-run"], []))
        self.assertEqual((planned, done), ({"repair-refused"}, {"repair-refused"}))

    def test_a_bad_image_at_the_source_is_not_to_be_cleaned_from_the_copy(self):
        self.assert_syncs()
        (self.source / "cat/0.jpg").write_text("<html>Not found</html>")
        self.commit()
        done = subprocess.run(["dsverify", "sync", SOURCE, self.copy], env=self.env, capture_output=True, text=True)
        self.assertIn("cat/0.jpg", done.stdout)
        self.assertNotIn("dsverify clean", done.stdout)

    def test_a_link_to_unedited_bytes_is_kept_when_its_file_changes_or_goes(self):
        self.assert_syncs()
        links = {self.copy / name: self.scratch / f"elsewhere-{name}" for name in ("large.bin", "0.tar")}
        for link, target in links.items():
            link.rename(target)
            link.symlink_to(target)
        flip(self.source / "large.bin", 7)
        (self.source / "0.tar").unlink()
        self.commit()
        self.assertEqual([(each["code"], each["count"]) for each in self.assert_syncs()["findings"]], [("replaced", 2)])
        self.dsverify("undo", self.copy)
        self.assertEqual({link: link.readlink() for link in links}, links)

    def test_files_that_are_there_already_are_not_fetched_and_others_are_kept(self):
        shutil.copytree(self.source, self.copy)
        (self.copy / "0.tar").write_text("mine")
        self.assertEqual(self.assert_syncs()["bytes_fetched"], (self.source / "0.tar").stat().st_size)
        self.dsverify("undo", self.copy)
        self.assertEqual((self.copy / "0.tar").read_text(), "mine")

    def test_bytes_that_are_not_the_hubs_are_named_and_never_installed(self):
        text = next(self.stored.glob("caf*"))
        for file in (self.stored / "large.bin", text):
            flip(file, 3)
        os.truncate(self.stored / "0.tar", 1000)
        for words in (["check", SOURCE], ["sync", SOURCE, self.copy]):
            findings = self.dsverify(*words, status=1)["findings"]
            self.assertEqual({finding["path"] for finding in findings}, {"large.bin", text.name, "0.tar"})
        self.assertEqual([name for name in os.listdir(self.copy) if not name.startswith("dsverify.manifest.")], [])

    def test_a_sync_that_was_cut_off_carries_on(self):
        def fail_beyond_six_megabytes(request):
            return int(re.findall(r"\d+", request.headers["Range"])[0]) > 6_000_000 and request.answer(400)

        self.store.meddle = fail_beyond_six_megabytes
        self.assertEqual(self.codes("sync", SOURCE, self.copy, status=3), {"network-error"})
        self.assertEqual(self.codes("check", self.copy, status=1), {"empty-dataset"})
        self.store.meddle = lambda request: False
        self.assertLess(self.assert_syncs()["bytes_fetched"], 9_000_000)

    def test_a_commit_that_is_itself_damaged_is_installed_only_when_told_to(self):
        self.assert_syncs()
        before = self.data_in(self.copy)
        os.truncate(self.source / "0.tar", 3000)
        self.commit()
        for _ in range(2):
            findings = self.dsverify("sync", SOURCE, self.copy, status=1)["findings"]
            self.assertEqual([finding["code"] for finding in findings], ["truncated", "faults-at-source"])
        self.assertTrue(self.data_in(self.copy) == before)
        report = self.dsverify("sync", SOURCE, self.copy, "--ignore", "truncated", "--ignore", "structure")
        self.assertEqual((report["files_written"], report["bytes_fetched"]), (1, 0))
        self.assertEqual(self.dsverify("check", self.copy)["coverage"]["ignored"], ["truncated"])

    def test_caches_are_left_out_with_a_note_and_a_bad_description_is_named_by_its_address(self):
        (self.source / "labels.cache").write_text("a trainer's")
        self.commit()
        self.assertEqual([each["code"] for each in self.dsverify("sync", SOURCE, self.copy)["findings"]], ["left-out"])
        (self.source / "dsverify.yaml").write_text("clases: 3")
        self.commit()
        done = subprocess.run(["dsverify", "sync", SOURCE, self.copy], env=self.env, capture_output=True, text=True)
        self.assertEqual(done.returncode, 2)
        self.assertIn(f"{SOURCE}/dsverify.yaml", done.stderr)

    def test_a_revision_a_folder_and_a_file_can_be_named(self):
        for revision, written in (("v1/a", "v1%2Fa"), ("refs/convert/parquet", "refs/convert/parquet")):
            (self.source / "new.txt").write_text(revision)
            self.commit(revision)
            self.assert_syncs(f"{SOURCE}@{written}")
        self.dsverify("sync", f"{SOURCE}/cat", self.scratch / "cats")
        self.assertTrue(self.data_in(self.scratch / "cats") == self.data_in(self.source / "cat"))
        self.assertEqual(self.dsverify("check", f"{SOURCE}/0.tar")["coverage"]["files"], 1)
        self.dsverify("sync", f"{SOURCE}/0.tar", self.scratch / "mine.tar")
        self.assertEqual(self.dsverify("check", self.scratch / "mine.tar")["coverage"]["records"], 5)

    def test_a_manifest_in_the_repository_holds(self):
        pin = self.dsverify("manifest", self.source, "--exclude", "empty")["dataset_id"]
        self.commit()
        self.assertEqual(self.dsverify("sync", SOURCE, self.copy, "--expect-id", pin)["files_written"], 9)

    def test_ranks_that_start_together_fetch_once(self):
        words = [
            "dsverify",
            "run",
            self.copy,
            "--from",
            SOURCE,
            "--",
            "cmp",
            self.copy / "0.tar",
            self.source / "0.tar",
        ]
        ranks = [subprocess.Popen(words, env=self.env, stderr=subprocess.DEVNULL) for _ in range(4)]
        self.assertEqual([rank.wait() for rank in ranks], [0] * 4)
        self.assertEqual(sum("0.tar" in path for path, _ in self.store.requests), 1)

    def test_what_cannot_be_had_says_why(self):
        for address, words in (
            (f"{SOURCE}@v9", "404 RevisionNotFound"),
            (f"{SOURCE}s", "your token has access"),
            (f"{SOURCE}/absent", "No such file"),
            ("hf://team/train", "hf://datasets/OWNER/NAME"),
        ):
            self.assertIn(words, str(self.dsverify("sync", address, self.copy, status=3)))
        tree = self.trees[self.revisions["main"]]
        for entry in (tree[0] | {"lfs": {"oid": "*" * 64, "size": 1}}, tree[0] | {"path": "../outside"}):
            tree[0] = entry
            self.assertIn("no whole listing", str(self.dsverify("sync", SOURCE, self.copy, status=3)))
        del self.env["HF_TOKEN"]
        self.assertIn("set HF_TOKEN", str(self.dsverify("check", SOURCE, status=3)))
        self.assertFalse(self.copy.exists())

    def test_the_token_goes_to_the_hub_alone(self):
        del self.env["HF_TOKEN"]
        (self.scratch / "hf").mkdir()
        (self.scratch / "hf/token").write_text(TOKEN + "\n")
        done = subprocess.run(
            ["dsverify", "run", self.copy, "--from", SOURCE, "--", "env"], env=self.env, capture_output=True, check=True
        )
        self.dsverify("check", "--no-manifest", f"{self.server.url}/datasets/team/train/resolve/main/0.tar")
        self.dsverify("check", "--no-manifest", f"{self.store.url}/team/train/0.tar")
        self.assertEqual({fields["Authorization"] for _, fields in self.store.requests}, {None})
        stored = [
            path.read_bytes()
            for top in (self.copy, self.scratch / "cache")
            for path in top.rglob("*")
            if path.is_file()
        ]
        self.assertFalse(any(TOKEN.encode() in each for each in (done.stdout, done.stderr, *stored)))
