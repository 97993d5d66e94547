"""A scene's frames as serialized messages, quickly enough to record at any speed."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from torquelab import messages
from torquelab.display.markers import Mark
from torquelab.display.moment import Moment
from torquelab.display.scene import Joints, Scene
from torquelab.messages import SOME_TIME, Fields, Serializer, Template
from torquelab.signals import Array

_Look = tuple[Mark, int]  # a mark without its place, and the count of its points


class FrameEncoder:
    def __init__(self, scene: Scene, joints: Joints, serialize: Serializer) -> None:
        self._scene, self._joints, self._serialize = scene, joints, serialize
        names = scene.frame_names(joints)

        def fields(*poses: Array) -> Fields:
            placed = zip(names, poses, strict=True)
            return {
                "transforms": [messages.transform(*n, p[:3], p[3:], SOME_TIME) for n, p in placed]
            }

        self._transforms = Template(serialize, messages.TRANSFORMS, fields, [7] * len(names), False)
        self._template_for: Callable[..., Template] = lru_cache(512)(self._markers_template)

    def transforms(self, moments: Sequence[Moment]) -> list[bytes]:
        rows = [self._scene.frame_poses(self._joints, moment).ravel() for moment in moments]
        times = np.array([moment.nanoseconds for moment in moments])
        return self._transforms.encode_all(times, np.array(rows))

    def markers(self, moment: Moment) -> bytes:
        marks = self._scene.marks(moment)
        looks = tuple((m._replace(position=None, points=None), _count(m)) for m in marks)
        places = (part for mark in marks for part in (mark.position, mark.points))
        return self._template_for(looks).encode(0, *(part for part in places if part is not None))

    def _markers_template(self, looks: tuple[_Look, ...]) -> Template:
        def fields(*runs: Array) -> Fields:
            marks = []
            for (mark, count), run in zip(shown, runs, strict=True):
                place = {"points": run.reshape(-1, 3)} if count else {"position": run}
                marks.append(mark._replace(**place))
            deleted = (mark for mark, _ in looks if mark.kind is None)
            return {"markers": [mark.fields() for mark in (*deleted, *marks)]}

        shown = [look for look in looks if look[0].kind is not None]
        sizes = [3 * max(count, 1) for _, count in shown]
        return Template(self._serialize, messages.MARKERS, fields, sizes, stamped=False)


def _count(mark: Mark) -> int:
    return 0 if mark.points is None else len(mark.points)
