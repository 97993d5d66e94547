from torquelab.physics.state import State
from torquelab.signals import Array

class Constraints:
    dry_friction: list[float]
    def __init__(
        self,
        parents: list[int],
        jacobian: Array,
        armature: list[float],
        leaders: list[int],
        scales: list[float],
        total_mass: float,
        step: float,
        iterations: int,
        tolerance: float,
        /,
    ) -> None: ...
    def add_body(
        self,
        dof: int,
        rotation: Array,
        position: Array,
        mass: float,
        centre: Array,
        about_centre: Array,
        /,
    ) -> None: ...
    def add_range(
        self,
        dof: int,
        slot: int,
        lower: float,
        upper: float,
        time_constant: float,
        damping_ratio: float,
        /,
    ) -> None: ...
    def set_plane(self, rotation: Array, position: Array, /) -> None: ...
    def set_heights(
        self, heights: Array, rows: int, columns: int, size_x: float, size_y: float, /
    ) -> None: ...
    def add_patch(
        self,
        rotation: Array,
        position: Array,
        dof: int,
        link: int,
        link_origin: Array,
        points: list[list[float]],
        radius: float,
        extent: Array | None,
        friction_axes: int,
        friction: tuple[float, float, float],
        time_constant: float,
        damping_ratio: float,
        /,
    ) -> None: ...
    def gaps(self, reach: float, /) -> list[float]: ...
    def forget(self) -> None: ...

class Stepper:
    def __init__(
        self,
        constraints: Constraints,
        now: State,
        next: State,
        force: Array,
        motors: list[tuple[int, float, float, float]],
        damping: list[float],
        slots: list[int],
        first_ball_dofs: list[int],
        /,
    ) -> None: ...
    def actuate(self, demand: Array, /) -> None: ...
    def integrate(self, free_acceleration: Array, /) -> bool: ...
    def accept_if_slower(self, speed: float, /) -> bytes | None: ...
