"""Opening hours, read from a fact's words."""

from datetime import datetime


class Hours:
    """When something is open in the week."""

    def is_open(self, when: datetime) -> bool | None:
        """Say whether it is open at this local time, or return None if that is not certain."""
        return None


def parse_hours(text: str) -> Hours | None:
    """Return the opening hours that `text` states, or None if it states none."""
    return None
