#!/usr/bin/env bash
# usage: scripts/install-ollama.sh FOLDER
# Puts Ollama and a very small real model into FOLDER, for the tests that COUNCIL_TEST_OLLAMA=FOLDER turns on.
# It needs micromamba and Python.
set -euo pipefail
mkdir -p "$1"
cd "$1"

[[ -x env/bin/ollama ]] || micromamba create -y -q -p "$PWD/env" -c conda-forge 'ollama=0.24.0=cpu*'
if [[ ! -f smol/model.safetensors ]]; then
  python3 -m venv venv
  venv/bin/pip install -q huggingface_hub
  # The client fails on a timeout that is too large for poll(), which some mirrors advise.
  HF_HUB_ETAG_TIMEOUT=86400 venv/bin/hf download HuggingFaceTB/SmolLM2-135M-Instruct --local-dir smol \
    --include '*.json' --include merges.txt --include model.safetensors --exclude 'onnx/*' --exclude 'runs/*'
fi
cat >Modelfile <<'END'
FROM ./smol
TEMPLATE """{{- range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_thread 1
END
