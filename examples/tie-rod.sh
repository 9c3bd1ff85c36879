#!/usr/bin/env bash
# A stand-in for your solver: prints the share of a rod's strength that a load uses.
# The arguments are the load (kN), the cross-section (mm²) and the strength (MPa).
LC_ALL=C awk -v force="$1" -v area="$2" -v strength="$3" \
  'BEGIN { printf "%.17g\n", 1000 * force / area / strength }'
