# The kiosk's configuration. Every key is optional, and docs/configuration.md lists them all.
# After a change: sudo systemctl reload edge-agent
version: 1

camera:
  source: 0  # best a name that `edge-agent doctor` prints; or csi:0, or an rtsp:// address

hearing:
  # microphone: Jabra  # a part of its name

voice:
  # loudspeaker: Jabra
  volume: 0.8

page:
  title: Welcome

site:
  # persona: You are the friendly guide of a small museum.
  # timezone: Europe/London
  # files: [facts.csv]  # try them with `edge-agent check` and `edge-agent chat`
  facts:
    # - The museum is open from 9 am to 5 pm, Tuesday to Sunday.
    # - The toilets are down the corridor on your left.

staff:
  # command: [/usr/local/bin/call-staff]
  # webhook: https://desk.example.org/alerts  # then run install.sh apply, which opens the network
  # say_emergency: Ring 999 from the red telephone on your left.
  events: [anomaly]
