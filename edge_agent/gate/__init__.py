"""The gate: finds body, hand and face landmarks in frames, and recognises gestures from them."""
