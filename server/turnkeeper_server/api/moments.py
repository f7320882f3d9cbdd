"""Reads the times that callers give."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_protocol.wire import epoch_ms

# As in `2027-1-5 8:00`.
_ONE_DIGIT = re.compile(r"(?<=[-T ])[0-9](?![0-9])")


def moment_of(field: str, text: str, zone: ZoneInfo) -> int:
    """A time without an offset is in the given zone."""
    try:
        moment = datetime.fromisoformat(_ONE_DIGIT.sub(r"0\g<0>", text.strip().upper()))
    except ValueError:
        message = f"`{field}` {text!r} is no ISO 8601 time, such as 2027-01-05T08:00"
        if field == "schedule":
            message += ". To run again and again, give a cron expression in `cron` instead"
        raise refusal(Reason.INVALID_PARAMS, message) from None
    if not 1970 <= moment.year < 3000:
        raise refusal(Reason.INVALID_PARAMS, f"`{field}` must be in the years 1970 to 2999")
    return epoch_ms(moment if moment.tzinfo else moment.replace(tzinfo=zone))
