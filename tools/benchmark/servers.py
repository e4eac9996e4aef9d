"""Real servers on loopback, for the benchmark and the system tests. Each serves the folders in `root`."""

from __future__ import annotations

import getpass
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

S3_KEYS = {"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret"}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return int(taken.getsockname()[1])


def program(name: str) -> str:
    return shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin") or name


@contextmanager
def listening(words: list[str], port: int) -> Iterator[int]:
    with subprocess.Popen([program(words[0]), *words[1:]], stderr=subprocess.DEVNULL) as server:
        try:
            while True:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                if server.poll() is not None:
                    raise RuntimeError(f"{words} ended with status {server.returncode}")
                time.sleep(0.02)
            yield port
        finally:
            server.terminate()


@contextmanager
def nginx(root: Path, scratch: Path, tls: bool = False) -> Iterator[int]:
    """With `tls`, its certificate is `scratch`/cert.pem."""
    port = free_port()
    if tls:
        request = "openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
        words = [*request.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
        subprocess.run(words, cwd=scratch, check=True, capture_output=True)
    secure = "ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem" if tls else ""
    spools = " ".join(f"{kind}_temp_path spool;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (scratch / "nginx.conf").write_text(
        f"daemon off; pid nginx.pid; events {{}} http {{ {spools} access_log off; sendfile on; "
        f"server {{ listen 127.0.0.1:{port} {secure}; root {root}; autoindex on; }} }}"
    )
    with listening(["nginx", "-p", str(scratch), "-c", "nginx.conf", "-e", "stderr"], port):
        yield port


@contextmanager
def sshd(scratch: Path, far_path: str) -> Iterator[int]:
    port = free_port()
    for name in ("host_key", "user_key"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", scratch / name], check=True)
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)
    (scratch / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {scratch}/host_key\nAuthorizedKeysFile {scratch}/user_key.pub\n"
        f"PidFile none\nStrictModes no\nPasswordAuthentication no\nSetEnv PATH={far_path}\n"
    )
    with listening(["sshd", "-D", "-e", "-f", str(scratch / "sshd_config")], port):
        yield port


def configure_ssh(scratch: Path, port: int) -> str:
    """Returns a folder for PATH. Its ssh knows that server as `box`, and as `inner` by way of itself as a jump host."""
    (scratch / "known_hosts").write_text("box " + (scratch / "host_key.pub").read_text())
    (scratch / "ssh_config").write_text(
        f"Host inner\nProxyJump box\nHost box inner\nHostName 127.0.0.1\nPort {port}\nUser {getpass.getuser()}\n"
        f"IdentityFile {scratch}/user_key\nIdentitiesOnly yes\nHostKeyAlias box\n"
        f"UserKnownHostsFile {scratch}/known_hosts\nBatchMode yes\n"
    )
    wrapper = scratch / "bin/ssh"
    wrapper.parent.mkdir(exist_ok=True)
    wrapper.write_text(f'#!/bin/sh\nexec {program("ssh")} -F {scratch}/ssh_config "$@"\n')
    wrapper.chmod(0o755)
    return str(wrapper.parent)


@contextmanager
def s3(root: Path) -> Iterator[int]:
    """It checks signatures. It needs rclone 1.65 or later."""
    port = free_port()
    flags = f"--addr 127.0.0.1:{port} --auth-key {','.join(S3_KEYS.values())} --etag-hash= --dir-cache-time 1h"
    with listening(["rclone", "serve", "s3", "--config=", *flags.split(), str(root)], port):
        yield port
