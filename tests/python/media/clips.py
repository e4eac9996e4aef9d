"""What is said of a damaged clip, and what the commands do with clips."""

import re
import struct
import subprocess
import zipfile

import av

from .kit import Case, files_in, flipped, tar_of, zeroed, zip_of
from .specimens import FRAGMENTS, Pipe, arrays, clip, image, packets


def places(path):
    """Where FFmpeg finds each packet of video."""
    with av.open(str(path)) as file:
        return [(packet.pos, packet.size) for packet in file.demux(video=0) if packet.size]


class Clips(Case):
    @classmethod
    def setUpClass(cls):
        cls.mp4 = clip("mp4", "libx264", options={"movflags": "faststart"})

    def place_of_frame(self, name, content, number):
        return places(self.dataset({name: content}) / name)[number]

    def test_a_cut_costs_the_frames_that_ffmpeg_does_not_get(self):
        clips = {
            "a.mp4": self.mp4,
            "a.avi": clip("avi", "mpeg4"),
            "a.webm": clip("webm", "libvpx"),
            "a.mkv": clip("matroska", "mpeg4"),
        }
        for name, content in clips.items():
            cut = {name: content[: self.place_of_frame(name, content, 30)[0]]}
            self.assertEqual(len(packets(self.dataset(cut) / name)), 30)
            for flags in ([], ["--quick"]):
                self.assertRegex(
                    self.message(cut, *flags), r"truncated.* 50 frames, (about )?20 are lost, from 1.20 s$"
                )

    def test_a_hole_costs_its_frame(self):
        for name, content in {"a.mp4": self.mp4, "a.avi": clip("avi", "mpeg4")}.items():
            at, size = self.place_of_frame(name, content, 10)
            holed = zeroed(content, at + size // 2, at + size // 2 + 80)
            self.assertRegex(self.message({name: holed}), "of its 50 frames, 1 is lost, from 0.40 s$")

    def test_zeros_at_the_very_end_are_found(self):
        self.assertRegex(self.message({"a.mp4": zeroed(self.mp4, len(self.mp4) - 24)}), "1 is lost, from 1.96 s$")

    def test_a_flipped_bit_fails_the_checksum_of_its_cluster(self):
        content = clip("matroska", "mpeg4")
        at, _ = self.place_of_frame("a.mkv", content, 30)
        self.assertRegex(self.message({"a.mkv": flipped(content, at + 50)}), "a cluster fails its checksum")

    def test_the_tracks_of_matroska_may_follow_its_clusters(self):
        content = clip("matroska", "mpeg4")
        begin = content.rindex(b"\x16\x54\xae\x6b", 0, 1000)
        end = content.index(b"\x12\x54\xc3\x67", begin)
        moved = content[:begin] + content[end:] + content[begin:end]
        self.assertEqual(self.check({"a.mkv": moved})["codes"], [])

    def test_a_stopped_recorder_leaves_no_index(self):
        content = clip("mp4", "libx264")
        stopped = {"a.mp4": content[: content.rindex(b"moov") - 4]}
        self.assertRegex(self.message(stopped, "--quick"), "no index.*all of its frames are lost")

    def test_a_cut_between_fragments_shows_against_an_index_or_a_duration(self):
        def cut(content):
            return content[: [each.start() for each in re.finditer(b"moof", content)][2] - 4]

        indexed = clip("mp4", "libx264", options={"movflags": "dash+global_sidx+frag_keyframe"})
        self.assertEqual(self.check({"a.mp4": cut(indexed)}, "--quick")["codes"], ["error truncated a.mp4"])

        bare = bytearray(cut(clip("mp4", "libx264", options={"movflags": FRAGMENTS + "+default_base_moof"})))
        self.assertEqual(self.check({"a.mp4": bare})["codes"], [])
        left = len(packets(self.dataset({"a.mp4": bare}) / "a.mp4"))
        for box in (b"moov", b"mvex"):
            at = bare.index(box) - 4
            struct.pack_into(">I", bare, at, struct.unpack_from(">I", bare, at)[0] + 16)
        bare[at + 8 : at + 8] = struct.pack(">I4sII", 16, b"mehd", 0, 40 * left + 400)
        self.assertRegex(
            self.message({"a.mp4": bare}), f"about {left + 10} frames, about 10 are lost, from {left / 25:.2f} s$"
        )

    def test_a_stream_of_unknown_length_that_ends_inside_a_frame_is_cut(self):
        for name, content in {
            "a.webm": clip("webm", "libvpx", out=Pipe()),
            "a.avi": clip("avi", "mpeg4", out=Pipe()),
        }.items():
            cut = content[: self.place_of_frame(name, content, 30)[0] + 40]
            self.assertRegex(self.message({name: cut}), "truncated.*30 frames are whole.* from 1.20 s$")

    def test_clips_without_frames_and_other_formats_under_these_names(self):
        empty = b"\0\0\0\x10ftypisom\0\0\0\0" + b"\0\0\0\x08mdat" + b"\0\0\0\x08moov"
        files = {
            "empty.mp4": empty,
            "sound.webm": clip("webm", None, sound="libopus"),
            "sound.m4a": clip("mp4", None, sound="aac"),
            "stream.mp4": clip("mpegts", "libx264"),
        }
        self.assertEqual(
            self.check(files)["codes"],
            ["error structure empty.mp4", "warning wrong-format stream.mp4", "warning odd-sample sound.webm"],
        )

    def test_a_long_clip_is_walked_wherever_it_lies(self):
        long = clip("avi", "rawvideo", 45, size=(320, 240))
        self.assertGreater(len(long), 9 << 20)
        clips = {"0.avi": long, "1.avi": zeroed(long, 9 << 20)}
        root = self.dataset(
            clips
            | {
                "a.tar": tar_of(clips),
                "b.zip": zip_of(clips),
                "c.zip": zip_of(clips, zipfile.ZIP_DEFLATED),
                "d.tgz": tar_of(clips, "gz"),
            }
        )
        bad = {"1.avi", "a.tar:1.avi", "b.zip:1.avi", "c.zip:1.avi", "d.tgz:1.avi"}
        for words in (
            ["check", root, "--no-manifest"],
            ["check", root, "--no-manifest", "--decode"],
            ["manifest", root],
        ):
            report = self.command(*words)
            self.assertEqual((report["bad"], report["coverage"]["videos"]), (bad, 5))

    def test_shards_add_up_to_one_check(self):
        long = clip("avi", "rawvideo", 45, size=(320, 240))
        root = self.dataset(
            {"long.avi": long, "0.tar": tar_of({"0.mp4": self.mp4}), "a.mp4": self.mp4, "b.mp4": self.mp4}
        )
        self.command("manifest", root)
        reports = [self.folder / f"{i}.json" for i in range(3)]
        for i, report in enumerate(reports):
            report.write_bytes(
                subprocess.check_output(["dsverify", "check", root, "--decode", "--json", f"--shard={i}/3"])
            )
        merged = self.command("merge", *reports)
        self.assertEqual((merged["codes"], merged["coverage"]["videos"]), ([], 4))

    def test_inspect_gives_codecs_sizes_rates_and_lengths(self):
        root = self.dataset(
            {"a.mp4": self.mp4, "b.webm": clip("webm", "libvpx", 25, size=(32, 16)), "c.avi": clip("avi", "mpeg4")}
        )
        self.assertEqual(
            self.command("inspect", root)["profile"]["videos"],
            {"clips": 3, "frames": 125, "seconds": 5, "shortest": 1, "longest": 2, "rates": {"25": 3},
             "codecs": {"h264": 1, "mpeg4": 1, "vp8": 1}, "sizes": {"32x16": 1, "96x64": 2}},
        )  # fmt: skip
        verdict = subprocess.check_output(["dsverify", "check", root, "--no-manifest"], text=True)
        self.assertIn("3 videos checked by structure, frames not decoded", verdict)

    def classes(self):
        folders = [f"{split}/{label}" for split in ("train", "val") for label in ("dive", "run") for _ in range(3)]
        names = [f"{folder}/{letter * 5}.mp4" for folder, letter in zip(folders, "abcdefghijkl", strict=True)]
        return {name: clip("mp4", "mpeg4", 2, seed=i) for i, name in enumerate(names)}

    def test_a_clip_in_two_splits_is_a_leak(self):
        files = self.classes()
        self.assertEqual(self.check(files, "--no-leaks", "--classes=2")["codes"], [])
        files["val/run/again.mp4"] = files["train/run/ddddd.mp4"]
        self.assertIn("error split-overlap", self.check(files, "--no-leaks")["codes"][0])

    def test_clean_takes_out_a_damaged_clip_with_its_row(self):
        files = self.classes()
        rows = [f"{name} {int('run' in name)}\n" for name in files]
        bad = "train/run/eeeee.mp4"
        files |= {"list.txt": "".join(rows).encode(), bad: files[bad][:900]}
        root = self.dataset(files)
        self.assertEqual(self.command("clean", root, "--quarantine", self.folder / "out")["verdict"], "ok")
        self.assertEqual((self.folder / "out" / bad).read_bytes(), files.pop(bad))
        self.assertEqual(files_in(root), files | {"list.txt": "".join(row for row in rows if bad not in row).encode()})

    def test_clean_leaves_a_clip_whose_going_could_shift_labels(self):
        files = {f"clips/{i}.mp4": clip("mp4", "mpeg4", 2, seed=i) for i in range(8)}
        files |= {"clips/3.mp4": b"", "labels.pkl": b"\x80\x04" + bytes(range(40)) + b"."}
        root = self.dataset(files)
        self.assertIn("clean-unsure", str(self.command("clean", root, "--quarantine", self.folder / "out")["codes"]))
        self.assertEqual(files_in(root), files)

    def test_clean_leaves_an_archive_whose_labels_go_by_position(self):
        clips = {f"{letter * 5}.mp4": clip("mp4", "mpeg4", 2, seed=i) for i, letter in enumerate("abcdefgh")}
        for labels in ({"labels.csv": b"0\n1\n" * 4}, {"labels.h5": arrays()}):
            files = {"train.tar": tar_of(clips | {"ccccc.mp4": b""} | labels)}
            root = self.dataset(files)
            self.assertIn(
                "clean-unsure", str(self.command("clean", root, "--quarantine", self.folder / "out")["codes"])
            )
            self.assertEqual(files_in(root), files)

    def test_clean_leaves_one_camera_of_several(self):
        cameras = ("cam_high", "cam_left_wrist", "cam_right_wrist")
        files = {
            f"ep_{episode}_{camera}.mp4": self.mp4 for episode in ("a3f", "9bc", "e0d", "77a") for camera in cameras
        }
        files["ep_9bc_cam_high.mp4"] = b""
        root = self.dataset(files)
        self.assertIn("clean-unsure", str(self.command("clean", root, "--quarantine", self.folder / "out")["codes"]))
        self.assertEqual(files_in(root), files)

    def test_a_clip_beside_images_is_no_sample(self):
        files = {
            f"{folder}/{i}.png": image("a.png", mode)
            for folder, mode in (("images", "RGB"), ("masks", "L"))
            for i in range(4)
        }
        self.assertEqual(
            self.check(files | {"images/demo.mp4": clip("mp4", "mpeg4", 2, size=(32, 16))}, "--shape=3x64x96")["codes"],
            [],
        )
