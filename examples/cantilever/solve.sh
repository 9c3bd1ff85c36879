#!/usr/bin/env bash
# Solves beam.inp, and prints the tip's sway and sag in mm and the beam's mass in kg.
set -euo pipefail
ccx -i beam > ccx.log
LC_ALL=C awk '$1 == 17 { printf "sway=%.7g sag=%.7g\n", $3, $4 }
              NF == 1 { printf "mass=%.7g\n", 7.85e-6 * $1 }' beam.dat
