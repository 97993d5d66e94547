"""How old a message is, although its stamp is of another host's clock."""

import math

from torquelab.errors import TorquelabError

_DRIFT = 1e-3  # s/s by which two clocks may part; NTP slews at half of that
# A stamp that trails its publisher's own clock is old, or else of a third clock. Queues hold a
# message for up to the first of these, and nothing does for as long as the second.
_SURELY_OLD, _SURELY_ANOTHER_CLOCK = 1.0, 3600.0  # s
_SIMULATORS_START = 1.0  # s of stamps, in which one that stands in for a robot finds its pace


class UnbelievableError(TorquelabError):
    """A message that must not be acted on."""


class Stamps:
    """Those of one source. The quickest message so far gives the offset between the two clocks.

    That cannot show a delay that has been there from the start. But DDS says when a message was
    published, by the publisher's own clock, and no offset between hosts comes into that.

    Attributes:
        may_be_old: whether only the robot's response can tell old stamps from another clock's.
    """

    def __init__(self, timeout: float, clock_offset: float) -> None:
        self._timeout, self._clock_offset = timeout, clock_offset
        self.may_be_old = False
        self._last, self._offset, self._earlier_offset = -math.inf, math.inf, math.inf

    def forget(self) -> None:
        """Let the next stamp be of any clock. If that is further behind, it may be a delay."""
        self._earlier_offset = min(self._earlier_offset, self._offset)
        self._last, self._offset = -math.inf, math.inf

    def age(self, stamp: float, published: float, now: float) -> float:
        """Return it in s, or raise UnbelievableError. A time of zero is not known."""
        if not stamp:
            return 0.0
        if stamp <= self._last:
            raise UnbelievableError("its stamp does not advance")
        trail = published - stamp - self._clock_offset if published else 0.0
        if self._timeout < trail <= _SURELY_OLD:
            raise UnbelievableError(
                f"it is {trail:.1f} s old when it is published (if its stamp is of another clock, "
                "set clock_offset)"
            )
        if stamp < _SIMULATORS_START:
            self._offset = math.inf
        self._offset = min(self._offset + _DRIFT * (stamp - self._last), now - stamp)
        self._last = stamp
        self.may_be_old = (
            max(self._timeout, _SURELY_OLD) < trail < _SURELY_ANOTHER_CLOCK
            or self._offset - self._earlier_offset > self._timeout
        )
        return now - stamp - self._offset
