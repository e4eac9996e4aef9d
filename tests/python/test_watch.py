"""`run --watch`, with real processes, signals and terminals."""

import contextlib
import json
import os
import pty
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

import lmdb

PATIENCE = 120
# It prints each signal that it gets, and ends when its input does.
LISTENER = """
import os, signal, sys
for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1):
    signal.signal(number, lambda number, _: os.write(1, signal.Signals(number).name.encode() + b"\\n"))
print("ready", flush=True)
for line in sys.stdin:
    print("read", line.strip(), flush=True)
sys.exit(5)
"""


def flip(path, offset):
    with open(path, "r+b") as file:
        byte = os.pread(file.fileno(), 1, offset)
        os.pwrite(file.fileno(), bytes([byte[0] ^ 1]), offset)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.02)


def state_of(process):
    return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0]


class Watched(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(dir="/var/tmp")))
        self.environment = os.environ | {"DSVERIFY_CACHE_DIR": str(self.folder / "cache")}
        # A runner in the background has SIGINT ignored, and its children would inherit that.
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        self.data = self.folder / "data"
        self.data.mkdir()
        with lmdb.open(str(self.data / "db"), map_size=1 << 26) as db, db.begin(write=True) as transaction:
            for number in range(100):
                transaction.put(b"%03d" % number, bytes([number]) * 20_000)
        self.file = self.data / "db/data.mdb"
        (self.data / "odd [name]*.txt").write_text("0 1 2")
        self.dsverify("manifest", self.data, "--exclude", "logs", check=True)
        self.addCleanup(lambda: [os.kill(process, signal.SIGKILL) for process in self.processes()])

    def dsverify(self, *words, **more):
        more = {"capture_output": True, "text": True, "timeout": PATIENCE, **more}
        return subprocess.run(["dsverify", *words], env=self.environment, cwd=self.folder, **more)

    def watch(self, script, *flags):
        return self.dsverify("run", self.data, "--watch", *flags, "--", "sh", "-c", script)

    def start(self, *command, flags=(), **more):
        words = ["dsverify", "run", self.data, "--watch", *flags, "--", *command]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        job = self.enterContext(
            subprocess.Popen(words, env=self.environment, cwd=self.folder, text=True, **pipes, **more)
        )
        self.addCleanup(job.kill)
        self.assertEqual(job.stdout.readline(), "ready\n")
        return job

    def start_checked(self, script="echo ready; exec sleep 1000", flags=()):
        job = self.start("sh", "-c", script, flags=flags)
        verdicts = (line for line in job.stderr if line.startswith("OK "))
        self.assertIn("quick", next(verdicts))
        self.assertNotIn("quick", next(verdicts))
        return job

    def processes(self):
        """Those that live, and have this test's environment."""
        found = []
        for path in Path("/proc").glob("[0-9]*/environ"):
            with contextlib.suppress(OSError):
                if f"={self.folder}/cache\0".encode() in path.read_bytes():
                    found.append(int(path.parent.name))
        return found


class Verdicts(Watched):
    def test_the_command_has_its_streams_its_id_and_its_exit_code(self):
        done = self.dsverify(
            "run", self.data, "--watch", "-q", "--", "sh", "-c", "cat; echo $DSVERIFY_DATASET_ID; exit 7", input="in "
        )
        self.assertEqual(done.returncode, 7)
        self.assertRegex(done.stdout, r"^in sha256:\w{64}\n$")

    def test_the_command_starts_as_it_does_without_the_flag(self):
        probe = [
            "--",
            "sh",
            "-c",
            "grep -E '^Sig(Blk|Ign)' /proc/self/status; ls /proc/self/fd; cut -d' ' -f5,19,41 /proc/self/stat",
        ]
        plain = self.dsverify("run", self.data, *probe, restore_signals=False)
        self.assertEqual(self.dsverify("run", self.data, "--watch", *probe, restore_signals=False).stdout, plain.stdout)

    def test_only_the_survey_comes_before_the_command(self):
        reports = [json.loads(line) for line in self.watch("true", "--json", "-q").stderr.splitlines()]
        self.assertEqual([report["coverage"]["limited_by"] for report in reports], [["quick"], []])
        self.assertLess(reports[0]["coverage"]["bytes_read"], 100_000)

    def test_a_cut_starts_nothing(self):
        os.truncate(self.file, 1_000_000)
        done = self.watch("echo trained")
        self.assertEqual((done.returncode, done.stdout), (121, ""))

    def test_a_command_that_ends_first_does_not_hide_damage(self):
        flip(self.file, 1_000_000)
        self.assertEqual(self.watch("true").returncode, 121)

    def test_nor_does_one_that_does_the_damage_as_it_ends(self):
        self.assertEqual(self.watch("printf 1 | dd of=data/db/data.mdb seek=1000000 bs=1 conv=notrunc").returncode, 121)

    def test_nor_does_one_that_removes_the_data_as_it_starts(self):
        self.assertEqual(self.dsverify("run", self.data, "--watch", "--", "mv", "data", "away").returncode, 121)

    def test_each_later_damage_ends_the_command(self):
        text = self.data / "odd [name]*.txt"

        def edit_keeping_times():
            times = text.stat()
            text.write_text("2 1 0")
            os.utime(text, ns=(times.st_atime_ns, times.st_mtime_ns))

        def publish_another_version():
            shutil.copytree(self.data, self.folder / "next")
            (self.folder / "next" / text.name).write_text("1 1 1")
            self.dsverify("manifest", "next", "--update", check=True)
            self.data.rename(self.folder / "old")
            (self.folder / "next").rename(self.data)

        faults = {
            "cut": lambda: os.truncate(self.file, 1_000_000),
            "flip": lambda: flip(self.file, 1_000_000),
            "loss": text.unlink,
            "edit": edit_keeping_times,
            "version": publish_another_version,
            "all gone": lambda: [path.unlink() for path in (text, self.file)],
            "gone with its manifest": lambda: self.data.rename(self.folder / "away"),
        }
        shutil.copytree(self.data, self.folder / "sound")
        for name, damage in faults.items():
            with self.subTest(name):
                shutil.rmtree(self.data, ignore_errors=True)
                shutil.copytree(self.folder / "sound", self.data)
                job = self.start_checked()
                damage()
                self.assertEqual(job.wait(PATIENCE), 121)
                self.assertIn("error:", job.stderr.read())

    def test_a_part_that_changes_with_its_own_manifest_ends_the_command(self):
        for path in self.data.glob("*.*"):
            path.unlink()
        self.dsverify("manifest", self.data / "db", check=True)
        job = self.start_checked()
        job.send_signal(signal.SIGSTOP)
        with lmdb.open(str(self.data / "db")) as db, db.begin(write=True) as transaction:
            transaction.put(b"000", b"another value")
        self.dsverify("manifest", self.data / "db", "--update", check=True)
        job.send_signal(signal.SIGCONT)
        self.assertEqual(job.wait(PATIENCE), 121)
        self.assertIn("db has become another version", job.stderr.read())

    def test_what_changes_no_sample_is_no_alarm(self):
        script = """
            mkdir data/logs; cp data/db/data.mdb copy; touch data/odd*; mv copy data/db/data.mdb
            cd data/logs
            for i in 1 2 3 4 5 6 7 8; do echo $i >>log; : >$i; rm -f $((i - 1)); sleep 0.1; done
        """
        for flags in ([], ["--strict"]):
            done = self.watch(script, *flags)
            self.assertEqual(done.returncode, 0, done.stderr)
            shutil.rmtree(self.data / "logs")

    def test_a_sample_that_does_not_load_is_damage_under_decode(self):
        shutil.rmtree(self.data)
        self.data.mkdir()
        image = Path(__file__).parents[2] / "testdata/samples/still.jpg"
        shutil.copy(image, self.data)
        job = self.start_checked(flags=["--no-manifest", "--decode"])
        os.truncate(self.data / image.name, image.stat().st_size - 20)
        self.assertEqual(job.wait(PATIENCE), 121)

    def test_what_cannot_be_verified_lets_the_command_finish_and_is_no_pass(self):
        done = self.watch("rm data/dsverify.manifest; sleep 1; echo trained")
        self.assertEqual((done.returncode, done.stdout), (123, "trained\n"))

    def test_without_a_manifest_the_dataset_is_what_was_there_at_the_start(self):
        job = self.start_checked("echo ready; read line", flags=["--no-manifest"])
        (self.data / "metrics.parquet").write_bytes(b"PAR1, and not finished" * 9)
        (self.data / "odd [name]*.txt").unlink()
        self.assertEqual((job.communicate("\n", PATIENCE)[0], job.returncode), ("", 0))
        (self.data / "metrics.parquet").unlink()
        job = self.start_checked(flags=["--no-manifest"])
        shutil.rmtree(self.data / "db")
        self.assertEqual(job.wait(PATIENCE), 121)

    def test_a_command_that_cannot_start_fails_as_in_a_shell(self):
        self.assertEqual(self.dsverify("run", self.data, "--watch", "--", "no-such-command").returncode, 127)

    def test_the_dataset_is_in_use_and_can_be_staged_first(self):
        self.dsverify("run", "copy", "--from", self.data, "--watch", "--", "true", check=True)
        (self.folder / "copy/new.txt").write_text("new")
        self.dsverify("manifest", "copy", "--update", check=True)
        self.start_checked()
        self.assertIn("in-use", self.dsverify("sync", "copy", self.data, "--json").stdout)

    def test_a_bus_error_is_explained(self):
        done = self.watch("kill -BUS $$")
        self.assertEqual(done.returncode, -signal.SIGBUS)
        self.assertIn("not to blame", done.stderr)
        reader = """if True:
            import lmdb, os, signal
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            transaction = lmdb.open("data/db").begin()
            os.truncate("data/db/data.mdb", 50_000)
            transaction.get(b"099")
        """
        done = self.dsverify("run", self.data, "--watch", "--", sys.executable, "-c", reader)
        self.assertEqual(done.returncode, 121)
        self.assertIn("the damaged data is to blame", done.stderr)

    def test_the_check_gives_way_to_the_command(self):
        job = self.start_checked()
        policies = {os.sched_getscheduler(int(thread)) for thread in os.listdir(f"/proc/{job.pid}/task")}
        self.assertEqual(policies, {os.SCHED_OTHER, os.SCHED_IDLE})


class Signals(Watched):
    def test_each_arrives_once_whether_it_is_sent_to_dsverify_or_to_its_group(self):
        job = self.start(sys.executable, "-c", LISTENER, start_new_session=True)
        for send in (os.kill, os.killpg):
            for number in (signal.SIGUSR1, signal.SIGINT, signal.SIGHUP, signal.SIGTERM):
                send(job.pid, number)
                self.assertEqual(job.stdout.readline(), f"{number.name}\n")
                time.sleep(0.1)
        self.assertEqual((job.communicate(timeout=PATIENCE)[0], job.returncode), ("", 5))

    def test_dsverify_dies_as_the_command_did_and_leaves_no_process(self):
        job = self.start("sh", "-c", "sleep 1000 & echo ready; wait")
        job.terminate()
        self.assertEqual(job.wait(PATIENCE), -signal.SIGTERM)
        self.assertEqual(self.processes(), [])

    def test_the_command_does_not_outlive_a_dsverify_that_is_killed(self):
        self.start_checked().kill()
        wait_until(lambda: not self.processes())

    def test_damage_ends_every_process_however_it_hides(self):
        script = """
            (setsid sh -c 'trap "" TERM; sleep 1000' &)
            sh -c 'kill -STOP $$' &
            trap 'echo saved' TERM; echo ready; while :; do sleep 1000 & wait; done
        """
        job = self.start_checked(script, flags=["--grace", "1s"])
        os.truncate(self.file, 1_000_000)
        self.assertEqual((job.stdout.read(), job.wait(PATIENCE)), ("saved\n", 121))
        self.assertEqual(self.processes(), [])

    def test_what_a_command_leaves_on_purpose_stays(self):
        self.assertEqual(self.watch("sleep 1000 >/dev/null 2>&1 &").returncode, 0)
        self.assertEqual(len(self.processes()), 1)

    def test_a_worker_that_saves_its_work_after_ctrl_c_is_left_to_it(self):
        worker = """if True:
            import time
            try:
                print("ready", flush=True)
                time.sleep(1000)
            except KeyboardInterrupt:
                time.sleep(0.5)
                print("saved")
        """
        launcher = "import signal, subprocess, sys; signal.signal(2, signal.SIG_DFL); subprocess.run(sys.argv[1:])"
        job = self.start(sys.executable, "-c", launcher, sys.executable, "-c", worker, start_new_session=True)
        os.killpg(job.pid, signal.SIGINT)
        self.assertEqual((job.stdout.read(), job.wait(PATIENCE)), ("saved\n", -signal.SIGINT))

    def test_the_terminal_is_the_commands_under_a_real_shell(self):
        (self.folder / "listener.py").write_text(LISTENER)
        shell, terminal = pty.fork()
        if shell == 0:
            os.chdir(self.folder)
            os.execvpe("bash", ["bash", "--norc", "-i"], self.environment | {"HISTFILE": os.devnull})
        self.addCleanup(os.waitpid, shell, 0)
        self.addCleanup(os.close, terminal)
        screen = bytearray()

        def type_and_await(keys, text):
            start = len(screen)
            os.write(terminal, keys.encode())
            while text.encode() not in screen[start:]:
                self.assertTrue(select.select([terminal], [], [], PATIENCE)[0], screen)
                screen.extend(os.read(terminal, 4096))

        type_and_await(f"dsverify run data --watch -- {sys.executable} listener.py\n", "ready")
        type_and_await("one\n", "read one")
        type_and_await("\x03", "SIGINT")
        type_and_await("\x1a", "Stopped")
        wait_until(lambda: [state_of(process) for process in self.processes()].count("T") == 2)
        type_and_await("fg; echo status $?\n", "listener.py")
        type_and_await("two\n", "read two")
        type_and_await("\x04", "status 5")
        self.assertEqual(screen.count(b"SIGINT"), 1)


class Ranks(Watched):
    def torchrun(self, script):
        words = [Path(__file__).parent / "bin/torchrun", "--nproc_per_node=3", "--no_python"]
        words += ["dsverify", "run", self.data, "--watch", "--json", "--", "sh", "-c", script]
        done = subprocess.run(
            words, env=self.environment, cwd=self.folder, capture_output=True, text=True, timeout=PATIENCE
        )
        return done, [json.loads(line) for line in done.stderr.splitlines() if line.startswith("{")]

    def test_one_rank_checks_for_all(self):
        done, reports = self.torchrun("echo $RANK")
        self.assertEqual((done.returncode, sorted(done.stdout.split())), (0, ["0", "1", "2"]), done.stderr)
        full = [report["coverage"] for report in reports if report["coverage"]["complete"]]
        self.assertEqual(sorted(coverage["cached"] for coverage in full), [False, True, True])

    def test_damage_ends_all_ranks(self):
        flip(self.file, 1_000_000)
        done, reports = self.torchrun("sleep 1000 & wait")
        self.assertRegex(done.stderr, r"exitcode *: 121")
        self.assertIn("damaged", [report["verdict"] for report in reports])
        wait_until(lambda: not self.processes())
