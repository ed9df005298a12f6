"""What this device is, how fast it runs each stage, and whether that meets its budget."""
