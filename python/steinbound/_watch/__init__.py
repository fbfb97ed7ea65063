"""An alarm soon after a stream changes, with a proven rate of false alarms."""

from steinbound._watch.alarm import Alarm
from steinbound._watch.watch import Watch

__all__ = ["Alarm", "Watch"]
