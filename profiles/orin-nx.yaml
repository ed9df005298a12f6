version: 1
about: Jetson Orin NX with 16 GB

model:
  bundle: HuggingFaceTB/SmolVLM2-500M-Video-Instruct
  encoder_device: tensorrt
  encoder_precision: f16
  decoder_device: cuda
  cache_precision: f16
  context: 6200
  threads: 4
  workspace_mb: 1024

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
    frame_ms: 160
    first_token_ms: 50
    token_ms: 25
    recognition_ms: 1500
    voice_ms: 1000
    memory_gb: 4
  vispeak:
    estimate: true
    gate_ms: 100
    frame_ms: 840
    first_token_ms: 415
    token_ms: 180
    recognition_ms: 1500
    voice_ms: 1000
    memory_gb: 12
