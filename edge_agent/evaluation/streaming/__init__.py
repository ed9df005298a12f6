"""StreamingBench: questions that are asked at a moment in a video."""
