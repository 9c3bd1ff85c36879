#!/usr/bin/env bash
# Solves bar.inp, and prints the compressive stress along the bar in MPa.
set -euo pipefail
ccx -i bar
LC_ALL=C awk '$1 == 1 && $2 == 1 { printf "stress=%.7g\n", -$3 }' bar.dat
