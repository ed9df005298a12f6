"""What a visitor's words mean, and which of the site's facts answers them."""
