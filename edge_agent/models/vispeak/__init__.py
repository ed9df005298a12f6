"""ViSpeak: two streams mixed into a Qwen2 decoder, with a head that decides when to speak."""
