#!/bin/sh
# The table of docs/results.md: benches/results.sh mnist|fashion-mnist ROW [OPTION ...]
set -eu
data=$1 row=$2
shift 2
d2fab=${D2FAB:-d2fab}
out=outputs/results/$data
papers="--set optics.samples_per_pixel=1 --set material= --set fabrication="
set -- --set "data.source=$data" --set tolerance= --set optics.relief=thin "$@"

# Epochs, learning rate and distortion.
case $data/$row in
mnist/five-layers) recipe="5 0.06 0.02" ;;
mnist/differential) recipe="5 0.06 0.04" ;;
mnist/repetition) recipe="4 0.06 0.04" ;;
mnist/hybrid) recipe="4 0.06 0.04" ;;
mnist/single-layer) recipe="12 0.15 0" ;;
mnist/nonlinear-lwir) recipe="12 0.05 0.05" ;;
mnist/mdunet-11) recipe="9 0.07 0.06" ;;
mnist/mdunet-[579]) recipe="5 0.08 0.05" ;;
fashion-mnist/five-layers) recipe="7 0.06 0.01" ;;
fashion-mnist/differential) recipe="6 0.06 0.01" ;;
fashion-mnist/repetition) recipe="4 0.06 0.01" ;;
fashion-mnist/hybrid) recipe="5 0.06 0.01" ;;
fashion-mnist/nonlinear-lwir) recipe="14 0.06 0.02" ;;
fashion-mnist/mdunet-11) recipe="4 0.06 0.01" ;;
fashion-mnist/mdunet-[579]) recipe="3 0.06 0.01" ;;
*/ensemble)
    # After the rows of its four members. Only the vote is wanted, not a study.
    exec "$d2fab" compare mdunet-5 mdunet-7 mdunet-9 mdunet-11 --vote --keep-design --out "$out" \
        $papers "$@" --set tolerance.trials=1
    ;;
*)
    echo "there is no row $row for $data" >&2
    exit 2
    ;;
esac
set -- $(printf -- '--set train.epochs=%s --set train.learning_rate=%s --set train.distortion=%s' $recipe) \
    --out "$out/$row" "$@"

case $data/$row in
mnist/five-layers)
    set -- differential --set detectors.readout=conventional --set input.encoding=intensity --set input.phase_range= "$@"
    ;;
*/five-layers) set -- differential --set detectors.readout=conventional "$@" ;;
*/hybrid) set -- hybrid --set network.repetition=true --set material= --set fabrication= --set fabrication.process=slm "$@" ;;
*/mdunet-*) set -- "$row" --set train.efficiency=0 --set train.efficiency_goal= "$@" ;;
*) set -- "$row" "$@" ;;
esac

echo "As in the paper"
"$d2fab" evaluate "$@" $papers
echo "With the material"
"$d2fab" evaluate "$@"
