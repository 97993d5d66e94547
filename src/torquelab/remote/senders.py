"""Which of several nodes with one name is heard."""

import math
from time import monotonic

_PATIENCE = 0.5  # s
_PATIENCE_OVER_RIVAL = 10.0  # s; a stall must not hand the robot to a known second node
_RIVAL_MEMORY = 2.0  # s


class Senders:
    """The node that has been answering keeps the robot until it leaves a question open a while.

    So a second node changes nothing, and a restarted one takes over from its dead self.
    """

    def __init__(self) -> None:
        self._incumbents: dict[str, str] = {}  # by controller name
        self._asked = math.inf  # when the first question since the last answer was put
        self._contenders: dict[str, float] = {}  # when each was first refused since the last answer
        self._rivals: set[str] = set()  # heard while the incumbent was alive
        self._rival_heard = -math.inf

    @property
    def has_rival(self) -> bool:
        """Whether two nodes have lately both been answering."""
        return monotonic() - self._rival_heard < _RIVAL_MEMORY

    def is_incumbent(self, name: str, sender: str) -> bool:
        """Also true if no node has answered under that name yet."""
        return sender == self._incumbents.get(name, sender)

    def admits(self, name: str, sender: str, now: float) -> bool:
        if self.is_incumbent(name, sender):
            return True
        # Silence counts only from when another node is heard: before, the whole machine may stall.
        silent_since = max(self._asked, self._contenders.setdefault(sender, now))
        return now - silent_since >= (_PATIENCE_OVER_RIVAL if sender in self._rivals else _PATIENCE)

    def note_question(self, now: float) -> None:
        self._asked = min(self._asked, now)

    def note_answer(self, name: str, sender: str, now: float) -> None:
        if self._contenders and sender == self._incumbents.get(name):
            self._rival_heard = now
            self._rivals.update(self._contenders)
        self._incumbents[name], self._asked, self._contenders = sender, math.inf, {}
