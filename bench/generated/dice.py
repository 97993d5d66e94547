"""Draw an element's attributes."""

import numpy as np

RARE = 0.002  # of each attribute that is refused


class Dice:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def chance(self, probability):
        return bool(self.random.random() < probability)

    def number(self, low, high, count=None):
        return np.round(self.random.uniform(low, high, count), 4)

    def signed(self, low, high):
        return self.number(low, high) * self.one_of(-1, 1)

    def one_of(self, *choices):
        return choices[self.random.integers(len(choices))]

    def around_zero(self, low, high):
        return [-self.number(low, high), self.number(low, high)]

    def some(self, probability, **attributes):
        return {key: value for key, value in attributes.items() if self.chance(probability)}


def element(tag, attributes=(), inside=""):
    def text(value):
        return " ".join(map(str, np.ravel(value))).replace("True", "true").replace("False", "false")

    written = "".join(f' {key}="{text(value)}"' for key, value in dict(attributes).items())
    return f"<{tag}{written}>{inside}</{tag}>"
