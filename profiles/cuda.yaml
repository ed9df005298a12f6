version: 1
about: A PC with an NVIDIA GPU

model:
  bundle: HuggingFaceTB/SmolVLM2-500M-Video-Instruct
  encoder_device: cuda
  encoder_precision: auto  # f16
  decoder_device: cuda
  cache_precision: f16
  context: 6200
  threads: 8  # or as many as there are cores

gate:
  rate_hz: 15

agent:
  frame_rate_hz: 1

# What a conversation needs: a frame a second, and words faster than they are spoken.
budgets:
  smolvlm: &needs
    gate_ms: 100
    frame_ms: 1000
    first_token_ms: 500
    token_ms: 250
    recognition_ms: 1500
    voice_ms: 1000
  vispeak: *needs
