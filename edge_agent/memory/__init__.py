"""What was seen long ago, and finding it again by meaning."""
