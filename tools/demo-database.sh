#!/usr/bin/env bash
# Makes an LMDB of 1,000 records of 20 KB, through the text form that mdb_load reads.
# usage: demo-database.sh FOLDER
set -euo pipefail

mkdir "$1"
{
  printf 'VERSION=3\nformat=print\ntype=btree\nmapsize=1073741824\nHEADER=END\n'
  for ((i = 0; i < 1000; i++)); do printf ' %08d_image.jpg\n %020000d\n' "$i" "$i"; done
  echo DATA=END
} | mdb_load "$1"
