#!/usr/bin/env bash
# Tests sources against real servers on loopback. S3 needs rclone 1.65 or later on PATH.
# usage: [BUILD_DIR=build] servers.sh [Nginx|Sshd|S3]...
set -euo pipefail
cd "$(dirname "$0")/../.."

tools/install-packages.sh servers
export PATH=$PWD/${BUILD_DIR:-build}:$PATH PYTHONPATH=$PWD/tests/python:$PWD/tools/benchmark
/usr/bin/python3 -B -m unittest discover -s tests/system -p test_servers.py "${@/#/-k.}"
