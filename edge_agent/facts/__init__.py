"""The site's facts, read from the configuration and from the files that operators keep."""
