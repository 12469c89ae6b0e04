#!/bin/sh
# The figures of docs/mdunet.md: benches/mdunet.sh thin|vaccinated|thick [OPTION ...]
set -eu
part=$1
shift
d2fab=${D2FAB:-d2fab}
out=${OUT:-outputs/mdunet}
designs="mdunet-7 cascade-7 mdunet-7-vaccinated cascade-7-vaccinated"

if [ "$part" = thick ]; then
    # The same masks as the reliefs that would be printed.
    for design in $designs; do
        for seed in 1 2 3; do
            name=$design$([ $seed -eq 1 ] || echo "-seed-$seed")
            mkdir -p "$out/thick/$name"
            cp "$out/$name/design.npz" "$out/thick/$name/"
            "$d2fab" evaluate "$design" --set seed=$seed --set data.test_images=500 \
                --out "$out/thick/$name" "$@"
        done
    done
    exit
fi

# Each difference is from the first design, so this pair needs a comparison of its own.
[ "$part" = thin ] || designs="mdunet-7-vaccinated cascade-7-vaccinated"
exec "$d2fab" compare $designs --seeds 3 --out "$out" \
    --set optics.relief=thin --set optics.samples_per_pixel=1 \
    --set tolerance.trials=30 --set tolerance.images=334 \
    --set tolerance.scan_trials=30 --set tolerance.scan_images=334 \
    --set "tolerance.errors={ lateral = '0.5 lambda', axial = '0.5 lambda', phase = '0.3 rad' }" \
    --set "tolerance.directions={ layers = 'all', distances = ['2 lambda', '7 lambda'] }" \
    --set "tolerance.sweeps={}" \
    --set "tolerance.sweeps.lateral=['0.25 lambda', '0.5 lambda', '1 lambda', '2 lambda']" \
    --set "tolerance.sweeps.axial=['0.5 lambda', '1 lambda', '2 lambda', '4 lambda']" \
    --set "tolerance.sweeps.phase=['0.5 rad', '1 rad', '1.5 rad']" \
    --set "tolerance.sweeps.skip_length=['0.1 lambda', '0.25 lambda']" "$@"
