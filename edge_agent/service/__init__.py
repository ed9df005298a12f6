"""The live kiosk as a service: its devices, page, logs and health."""
