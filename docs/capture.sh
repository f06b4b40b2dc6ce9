#!/bin/sh
# Runs the inspector on the reference server in a pseudo-terminal, and saves its screen as docs/inspector.svg.
set -eu
cd "$(dirname "$0")"
CAPTURE_TO="$PWD/inspector.svg" cargo test --test it inspector::capture
