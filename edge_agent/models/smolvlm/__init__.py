"""SmolVLM2, the default model."""
