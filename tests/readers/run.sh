#!/bin/sh
# Has other people's programs read what d2fab exports. Needs requirements.txt and prusa-slicer.
set -eu
[ $# -eq 2 ] || { echo "usage: $0 PYTHON D2FAB_BINARY" >&2; exit 2; }
D2FAB=$(realpath "$2") exec "$1" -B -m unittest discover --start-directory "$(dirname "$0")"
