version: 1
about: Jetson AGX Thor

model:
  bundle: HuggingFaceTB/SmolVLM2-500M-Video-Instruct
  encoder_device: tensorrt
  encoder_precision: f16
  decoder_device: cuda
  cache_precision: f16
  context: 6200
  threads: 8
  workspace_mb: 4096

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
    frame_ms: 50
    first_token_ms: 30
    token_ms: 15
    recognition_ms: 1500
    voice_ms: 1000
    memory_gb: 6
  vispeak:
    estimate: true
    gate_ms: 100
    frame_ms: 140
    first_token_ms: 145
    token_ms: 70
    recognition_ms: 1500
    voice_ms: 1000
    memory_gb: 16
