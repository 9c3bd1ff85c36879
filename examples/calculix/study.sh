#!/usr/bin/env bash
# How likely is a heated bar to pass 355 MPa? Needs `limen serve` and CalculiX. Run it from here.
# The stress is 210000 x expansion x heating, which is log-normal, so the answer is known: 0.0162.
set -euo pipefail

limen declare bar --output stress \
  --input 'expansion=lognormal(mean=1.2e-5,sd=6e-7)' \
  --input 'heating=lognormal(mean=100,sd=16)'
limen study create bar --above 355 --budget 16
limen run bar --parallel 2 --template bar.inp.template -- ./solve.sh
limen study show bar
