#!/usr/bin/env bash
# Prints the man page. Commands and flags come from the command's own help.
# usage: man-page.sh DSVERIFY
set -euo pipefail
dsverify=$1

cat <<ROFF
.TH DSVERIFY 1 "" "$("$dsverify" --version)"
.SH NAME
dsverify \\- verify image datasets, shards and LMDB databases before training starts
.SH SYNOPSIS
.B dsverify
.I COMMAND
.RI [ OPTION ]...
.I DATASET
.SH DESCRIPTION
Run
.B dsverify manifest
where a dataset is made, and
.B dsverify check
where it is used. A dataset is a folder or one file, and holds LMDB databases, containers such as tar, zip and Parquet, and plain files in any mix.
.SH COMMANDS
ROFF
for command in $("$dsverify" --help | sed -n 's/^  \([a-z][a-z]*\) .*/\1/p'); do
  echo ".SS $command"
  "$dsverify" "$command" --help | sed -E '
    /^(Usage:.*|[A-Z].*:|)$/d
    s/^Example:/.PP\n&/
    /^  -h,/d
    s/-/\\-/g
    s/^  ([^ ]+( [^ ]+)*) {2,}/.TP\n.B \1\n/
    s/^  ([^ ].*)/.TP\n.B \1/
    s/^ +//'
done
cat <<'ROFF'
.SH EXIT STATUS
0 ok, 1 damaged, 2 bad usage, 3 unverified.
.B run
gives 121, 122 or 123 for the last three, and otherwise the status of its command.
.SH ENVIRONMENT
.TP
.B DSVERIFY_CACHE_DIR
Where passes, and the stamps that an update needs, are remembered. Default: $XDG_CACHE_HOME/dsverify, or ~/.cache/dsverify.
.TP
.B DSVERIFY_MODULE_DIR
Where the modules for images, libcurl and CUDA are, and the helper for HDF5.
.TP
.B DSVERIFY_REMOTE_COMMAND
How to start dsverify at the far end of ssh.
.TP
.B DSVERIFY_TIMEOUT
For how many seconds a server may be silent or keep failing. Default: 20.
.TP
.B DSVERIFY_SHA256
The SHA\-256 kernel: auto, avx512, shani or openssl.
.TP
.B NO_COLOR
Turns colour off.
.SH SEE ALSO
The manual, in share/doc/dsverify.
ROFF
