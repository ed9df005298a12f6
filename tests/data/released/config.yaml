agent:
  empty_s: 10.0
  frame_rate_hz: 1.0
  hello_s: 5.0
  wave_frames: 2
  words_per_minute: 150.0
camera:
  fps: 30
  height: null
  mirror: false
  rotation: 0
  source: '0'
  width: null
gate:
  ignore: []
  palm_hold_s: 0.25
  rate_hz: 15.0
  zone:
  - 0.0
  - 0.0
  - 1.0
  - 1.0
hearing:
  device: auto
  echo_cancellation: true
  enabled: true
  end_s: 0.7
  language: en
  microphone: ''
  model: openai/whisper-base
  pause_s: 2.0
  wakes: true
  words: null
memory:
  caption: Describe this picture in one detailed sentence, with any action or gesture,
    the clothes and the objects.
  enabled: true
  key_frames: 300
  recalled: 4
  visit_frames: 32
model:
  audio_tokens: true
  batch: 320
  bundle: HuggingFaceTB/SmolVLM2-500M-Video-Instruct
  cache_precision: f16
  check_memory: true
  context: 4096
  decoder_device: auto
  encoder_device: auto
  encoder_precision: auto
  flash_attention: null
  max_reply_tokens: null
  skip_unchanged: true
  threads: 2
  threshold: null
  workspace_mb: 1024
page:
  host: 127.0.0.1
  operator_token: null
  port: 8080
  title: Welcome
  token: null
profile: null
prompts:
  goodbye: The visitor is leaving. What do you say to wish them goodbye?
  goodbye_opening: Goodbye
  greeting: You are a friendly kiosk. This visitor is waving at you. What do you say
    to welcome them?
  greeting_opening: Hello!
service:
  event_log: null
  event_log_mb: 50.0
  hot_c: 85.0
  hung_s: 60.0
site:
  facts: []
  persona: ''
  unknown: I'm sorry, I don't know. Please ask a member of staff.
staff:
  command: []
  events:
  - anomaly
  timeout_s: 10.0
version: 1
voice:
  enabled: true
  loudspeaker: ''
  name: en_US-ljspeech-medium
  volume: 0.8
watches:
  fall:
    enabled: true
    hold_s: 0.5
    opening: I see that someone has fallen
    prompt: Say in one short sentence where the person has fallen.
    question: Has a person fallen or is a person lying on the floor?
    rest_s: 30.0
    say: Are you all right? If you are hurt, stay still and call out for help.
    task: anomaly
    threshold: null
  fire:
    enabled: false
    hold_s: 1.0
    opening: I see fire or smoke
    prompt: Say in one short sentence where the fire or smoke is.
    question: Is there fire or smoke?
    rest_s: 30.0
    say: Please leave by the nearest exit, and raise the alarm.
    task: anomaly
    threshold: null
  humor:
    enabled: false
    hold_s: 1.0
    opening: ''
    prompt: This visitor is being funny. What do you say to join in the fun?
    question: Is a person making a funny face or doing something silly?
    rest_s: 30.0
    say: ''
    task: humor
    threshold: null
