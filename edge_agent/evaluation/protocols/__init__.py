"""The evaluation protocols: the model's authors' own, polling, and the kiosk's as deployed."""
