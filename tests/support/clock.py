"""A clock for the server that only tests move."""

import asyncio
from dataclasses import dataclass

NEW_YEAR_2027 = 1_798_761_600_000


@dataclass(eq=False)
class Alarm:
    """A callback that runs when the clock reaches `when`."""

    when: int
    callback: object
    clock: "ManualClock"
    is_relative: bool = False

    def cancel(self):
        self.clock.alarms.discard(self)


class ManualClock:
    """Stands still until a test moves it."""

    def __init__(self):
        self.time = NEW_YEAR_2027
        self.alarms = set()

    def now(self):
        return self.time

    def call_at(self, when, callback):
        self.alarms.add(alarm := Alarm(when, callback, self))
        if when <= self.time:
            asyncio.get_running_loop().call_soon(self.advance)
        return alarm

    def call_later(self, delay, callback):
        alarm = self.call_at(self.time + delay, callback)
        alarm.is_relative = True
        return alarm

    def advance(self, *, minutes=0, seconds=0, ms=0):
        self.time += (step := (minutes * 60 + seconds) * 1000 + ms)
        for alarm in self.alarms:
            alarm.when += min(step, 0) * alarm.is_relative
        for alarm in sorted(self.alarms, key=lambda each: each.when):
            if alarm.when <= self.time and alarm in self.alarms:
                alarm.cancel()
                alarm.callback()
