#!/bin/bash
# Serve real models with Ollama on 127.0.0.1:18434 until stopped. Needs uv and micromamba.
#   serve_models.sh WORK_FOLDER [policy] [135M] [360M] [1.7B]
# They answer as "policy", "smollm2-135M" and so on, once "ready" is printed.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "${1:?Usage: serve_models.sh WORK_FOLDER [policy] [135M] [360M] [1.7B]}"
cd "$1"
shift
[ -x env/bin/ollama ] || micromamba create -q -y -p "$PWD/env" -c conda-forge 'ollama=*=cpu*'
export OLLAMA_HOST=127.0.0.1:18434 OLLAMA_MODELS=$PWD/models OLLAMA_NO_CLOUD=1
export OLLAMA_NUM_PARALLEL=${OLLAMA_NUM_PARALLEL:-5} OLLAMA_CONTEXT_LENGTH=${OLLAMA_CONTEXT_LENGTH:-2048}
env/bin/ollama serve >ollama.log 2>&1 &
server=$!
trap 'kill $server' EXIT
for _ in $(seq 30); do env/bin/ollama list >/dev/null 2>&1 && break; sleep 1; done

for size in "${@:-policy}"; do
  name=smollm2-$size template=tools bits=8 adapter=()
  case $size in
    policy) name=policy size=135M template=chat adapter=(--adapter "$here/adapter") ;;
    1.7B) bits=4 ;;
  esac
  weights=$name-q$bits.gguf
  if [ ! -f "$weights" ]; then
    uv run -q "$here/smollm2_gguf.py" "HuggingFaceTB/SmolLM2-$size-Instruct" "$weights.part" \
      --bits $bits "${adapter[@]}"
    mv "$weights.part" "$weights"
  fi
  cat >Modelfile <<MODELFILE
FROM ./$weights
TEMPLATE """$(cat "$here/templates/$template.gotmpl")
"""
PARAMETER stop <|im_end|>
PARAMETER temperature 0
PARAMETER repeat_penalty 1
PARAMETER num_predict 400
PARAMETER num_thread $(nproc)
MODELFILE
  env/bin/ollama create "$name" -f Modelfile >>ollama.log 2>&1
done
echo ready
wait $server
