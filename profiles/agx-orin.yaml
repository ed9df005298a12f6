version: 1
about: Jetson AGX Orin

model:
  bundle: HuggingFaceTB/SmolVLM2-500M-Video-Instruct
  encoder_device: tensorrt
  encoder_precision: f16
  decoder_device: cuda
  cache_precision: f16
  context: 6200
  threads: 6
  workspace_mb: 2048

gate:
  rate_hz: 15

agent:
  frame_rate_hz: 1

# The model's times are estimates from benchmarks/estimates.py. To measure them:
#   edge-agent profile --tune
budgets:
  smolvlm:
    estimate: true
    gate_ms: 100
    frame_ms: 85
    first_token_ms: 35
    token_ms: 15
    recognition_ms: 1500
    voice_ms: 1000
    memory_gb: 4
  vispeak:
    estimate: true
    gate_ms: 100
    frame_ms: 345
    first_token_ms: 205
    token_ms: 95
    recognition_ms: 1500
    voice_ms: 1000
    memory_gb: 14
