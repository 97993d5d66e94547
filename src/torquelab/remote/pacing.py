"""Ties steps to the wall clock. It never changes a result in lockstep."""

from collections.abc import Callable
from time import monotonic

LATE = 0.5  # of a step


class Pacer:
    """Deadlines count from the start, so that sleeping too long makes no drift."""

    def __init__(
        self,
        step_size: float,
        real_time_factor: float,
        most_lag: float,
        now: Callable[[], float] = monotonic,
    ) -> None:
        """Once it is `most_lag` s behind, it gives that time up instead of catching up."""
        self._step_size, self._most_lag, self._now = step_size, most_lag, now
        self._started: float | None = None
        self._earlier_seconds = 0.0
        self._deadline = 0.0
        self.steps = self.late_steps = 0
        self.set_factor(real_time_factor)

    def set_factor(self, real_time_factor: float) -> None:
        """0 is unpaced."""
        self._interval = self._step_size / real_time_factor if real_time_factor else 0.0
        self.is_unpaced = not real_time_factor
        self._deadline = self._now() + self._interval

    @property
    def seconds(self) -> float:
        """The wall time spent running."""
        return self._earlier_seconds + (0 if self._started is None else self._now() - self._started)

    def remaining(self) -> float:
        """Return the seconds until the next step is due."""
        now = self._now()
        if self._started is None:
            self._started, self._deadline = now, now + self._interval
        return self._deadline - now

    def note_step(self, lateness: float) -> None:
        self.steps += 1
        self.late_steps += lateness > LATE * self._interval > 0
        self._deadline += self._interval + (lateness if lateness > self._most_lag else 0)

    def pause(self) -> None:
        self._earlier_seconds, self._started = self.seconds, None

    def restart(self) -> None:
        self._earlier_seconds, self._started = 0.0, None
        self.steps = self.late_steps = 0
