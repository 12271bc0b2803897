#!/bin/sh
# Fine-tunes a model of the Qwen2.5-Coder family, and compares it with its base on the test split.
# It needs GPUs, and has not been run at full size: the settings are a starting point.
#
# Usage: examples/qwen2.5-coder.sh CORPUS [SIZE] [FOLDER]
#   CORPUS has been split with `traceeval split CORPUS --val 0.1`.
#   SIZE is 0.5B, 1.5B, 3B, 7B (the default), 14B or 32B.
#   GPUS=8 trains on that many. WALK=1 teaches a walk through the calls before each answer.
set -eu

corpus=${1:?Name a corpus.}
size=${2:-7B}
folder=${3:-qwen2.5-coder-$size}
gpus=${GPUS:-1}
base=hf:${MODEL:-Qwen/Qwen2.5-Coder-$size-Instruct}

case $size in
0.5B | 1.5B) method="--full --learning-rate 2e-5" ;;
3B | 7B) method="--rank 32 --learning-rate 2e-4" ;;
14B | 32B) method="--rank 32 --learning-rate 1e-4" ;;
*) echo "There is no size $size; use 0.5B, 1.5B, 3B, 7B, 14B or 32B." >&2 && exit 2 ;;
esac

visible=${CUDA_VISIBLE_DEVICES:-0}
launch="env CUDA_VISIBLE_DEVICES=${visible%%,*} traceeval"
if [ "$gpus" -gt 1 ]; then launch="accelerate launch --multi_gpu --num_processes $gpus -m traceeval"; fi

# About 32 examples a step, however many GPUs share them.
$launch train "$corpus" --model "$base" -o "$folder/model" $method ${WALK:+--walk} \
    --epochs 2 --accumulate $(((32 + gpus - 1) / gpus)) --validate 200

evaluate() {
    traceeval eval "$corpus" --model "$2" --name "$1" -o "$folder/$1" --max-tokens 4096 ${WALK:+--step-by-step}
}
evaluate before "$base"
evaluate after "hf:$folder/model"
traceeval report "$folder/before" "$folder/after" -o "$folder/report.html"
