"""What a controller logs, as messages."""

from typing import Any

import numpy as np

from torquelab import messages
from torquelab.messages import Serializer, Template
from torquelab.messages.channels import topic_part


def signal_topic(controller: str, name: str) -> str:
    return f"{controller}/signals/{topic_part(name)}"


def signal_template(serialize: Serializer, value: Any) -> tuple[str, Template]:
    """Return the type of message for values like this one, and its template."""
    if np.ndim(value):
        kind, fields = messages.NUMBERS, lambda data: {"data": data}
    else:
        kind, fields = messages.NUMBER, lambda data: {"data": float(data[0])}
    return kind, Template(serialize, kind, fields, [np.size(value)], stamped=False)
