"""Follows each hand from frame to frame."""

from collections import deque

from edge_agent.landmarks import Hand, Landmarks, distance

_LOST_S = 0.35  # blur hides a fast hand for a few frames
_HISTORY_S = 6.0
_LONGEST_JUMP = 3.0  # hand sizes from one sighting to the next


class Track:
    """One hand's landmarks over the last few seconds, oldest first."""

    def __init__(self) -> None:
        self.history: deque[tuple[float, Hand]] = deque()

    @property
    def t(self) -> float:
        return self.history[-1][0]

    @property
    def hand(self) -> Hand:
        return self.history[-1][1]

    def add(self, t: float, hand: Hand) -> None:
        self.history.append((t, hand))
        while t - self.history[0][0] > _HISTORY_S:
            self.history.popleft()


class Tracks:
    """Assigns each detected hand to the nearest recent track, or starts a new one."""

    def __init__(self) -> None:
        self._tracks: list[Track] = []

    def update(self, seen: Landmarks) -> list[Track]:
        """Add this frame's hands, and return their tracks in the same order."""
        free = [track for track in self._tracks if seen.t - track.t <= _LOST_S]
        pairs = sorted(
            (distance(track.hand.centre, hand.centre) / hand.size, index, order)
            for index, hand in enumerate(seen.hands)
            for order, track in enumerate(free)
        )
        matched: dict[int, Track] = {}
        for jump, index, order in pairs:
            if (
                jump < _LONGEST_JUMP
                and index not in matched
                and free[order] not in matched.values()
            ):
                matched[index] = free[order]
        current = [matched.get(index) or Track() for index in range(len(seen.hands))]
        for track, hand in zip(current, seen.hands, strict=True):
            track.add(seen.t, hand)
        self._tracks = current + [track for track in free if track not in current]
        return current
