#!/usr/bin/env bash
# Holds the includes of src/ to one direction: a folder uses only itself and the folders before it.
set -euo pipefail
cd "$(dirname "$0")/../src"

folders=(
  core/{base,hash,flate,io,findings,report}
  formats/{media,container,manifest,gpu}
  integrity/{remote,dataset,verify}
  meaning/{model,infer,conventions,copies,profile,content,gallery}
  operations/{jobs,reading,versions,recover/journal,recover/transfer,recover/edit}
  commands
)

grep -rHn --include '*.[ch]pp' '^#include "' -- * | awk -F '[:"]' -v folders="${folders[*]}" '
  function rank_of(path,  rank) {
    for (rank = 1; rank <= count; rank++) if (index(path, folder[rank] "/") == 1) return rank
    return 0
  }
  function complain(what) { print "src/" $1 ":" $2 ": " what; failed = 1 }
  BEGIN { count = split(folders, folder, " ") }
  !rank_of($1) { complain("tools/check-layers.sh does not know this folder") }
  rank_of($1) && rank_of($4) > rank_of($1) { complain($4 " is of a later folder") }
  END { exit failed }' >&2
