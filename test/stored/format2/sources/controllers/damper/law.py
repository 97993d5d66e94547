from torquelab import Controller


class Damper(Controller):
    gain: float = 1.0

    def update(self, observation):
        return -self.gain * observation.v
