"""Times a first sync over each transport, beside rsync or rclone followed by sha256sum.

The servers run on the same CPUs, on loopback. The peer is rsync for a folder and ssh, and rclone for HTTP and S3.
Unlike ours, its time leaves out the wait for the drive.
"""

import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import servers
import shapes
from measuring import CPUS

RCLONE = "rclone --config= --quiet copy --transfers 16 --checkers 16"


@dataclass
class Transport:
    name: str
    source: str  # of the folder that holds the datasets
    peer: str  # copies $name to $copy
    environment: dict[str, str]


def make(root: Path, scale: float) -> None:
    (root / "database").mkdir(parents=True, exist_ok=True)
    shapes.write_database(root / "database", shapes.noise(int(9000 * scale), shapes.like_imagenet), 1000)
    shapes.write_files(root / "files", shapes.noise(int(20_000 * scale), lambda rng: rng.randrange(2000, 30_000)), 100)
    (root / "database/lock.mdb").unlink()
    for name in ("database", "files"):
        subprocess.run(["dsverify", "manifest", "--quiet", root / name], check=True)


def transports(root: Path, stack: ExitStack, delayed: bool) -> Iterator[Transport]:
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))

    def reach(port: int) -> int:
        if not delayed:
            return port
        near = servers.free_port()
        return stack.enter_context(servers.listening(["delay", str(near), str(port)], near))

    yield Transport("Folder", str(root), f"rsync -r {root}/$name/ $copy", {})
    port = reach(stack.enter_context(servers.sshd(scratch, os.environ["PATH"])))
    path = servers.configure_ssh(scratch, port) + ":" + os.environ["PATH"]
    yield Transport("ssh", f"box:{root}", f"rsync -r box:{root}/$name/ $copy", {"PATH": path})
    url = f"http://127.0.0.1:{reach(stack.enter_context(servers.nginx(root, scratch)))}"
    yield Transport("HTTP", url, f"{RCLONE} --http-url {url}  :http:$name/ $copy", {})
    url = f"http://127.0.0.1:{reach(stack.enter_context(servers.s3(root.parent)))}"
    flags = f"--s3-env-auth --s3-provider Rclone --s3-endpoint {url} --use-server-modtime --s3-no-head-object"
    environment = {**servers.S3_KEYS, "AWS_ENDPOINT_URL": url}
    yield Transport("S3", f"s3://{root.name}", f"{RCLONE} {flags} :s3:{root.name}/$name $copy", environment)


def run(script: str, transport: Transport, name: str, copy: Path) -> tuple[float, bytes]:
    environment = {key: value for key, value in os.environ.items() if not key.startswith("AWS_")}
    environment |= {**transport.environment, "name": name, "copy": str(copy), "no_proxy": "*"}
    os.sync()
    start = time.perf_counter()
    output = subprocess.check_output(script, shell=True, env=environment)
    return time.perf_counter() - start, output


def main(folder: Path, scale: float, rounds: int) -> None:
    root = folder.absolute() / f"staging-{scale}/served/team"
    if not (root / "files/dsverify.manifest").exists():
        make(root, scale)
    hashing = f"find $copy -type f -print0 | xargs -0 -P{CPUS} -n2000 sha256sum"
    print("\n| Source | Dataset | sync | Peer | Ratio | With 20 ms | Ratio | Mending a bit |\n" + "|---" * 8 + "|")
    with ExitStack() as stack:
        for near, far in zip(transports(root, stack, False), transports(root, stack, True), strict=False):
            for name in ("database", "files"):
                runs = [(f"{near.peer} && test -f $copy/dsverify.manifest && {hashing}", near)]
                ways = [near] if near.name == "Folder" else [near, far]
                runs += [(f"dsverify sync --json {way.source}/$name $copy", way) for way in ways]
                # Nothing is deleted between runs, since ext4 is slow to make files just after that.
                with tempfile.TemporaryDirectory(dir=folder) as copies:
                    times: list[list[float]] = [[] for _ in runs]
                    for turn in range(rounds * len(runs)):
                        copy = Path(copies, str(turn))
                        times[turn % len(runs)].append(run(*runs[turn % len(runs)], name, copy)[0])
                        if name == "database" and turn + 1 < rounds * len(runs):
                            shutil.rmtree(copy)
                    damaged = max(copy.rglob("data.mdb" if name == "database" else "0*"), key=os.path.getsize)
                    with damaged.open("r+b") as file:
                        file.seek(damaged.stat().st_size // 2)
                        byte = file.read(1)[0]
                        file.seek(-1, os.SEEK_CUR)
                        file.write(bytes([byte ^ 1]))
                    fetched = json.loads(run(*runs[1], name, copy)[1])["bytes_fetched"]
                peer, ours, *delayed = map(statistics.median, times)
                slow = f"{delayed[0]:.1f} | {delayed[0] / peer:.2f}" if delayed else " | "
                cells = f"{ours:.1f} | {peer:.1f} | {ours / peer:.2f} | {slow} | {fetched / 1000:.0f} kB"
                print(f"| {near.name} | {name} | {cells} |", flush=True)
