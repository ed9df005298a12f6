"""Long-term memory and retrieval: key frames, their captions, and the site's facts."""
