"""Laws that must hold on any scene.

Each draws a scene, runs it, and returns by how much it misses, over what it may miss by.
"""

LAWS = {}


def law(function):
    LAWS[function.__name__] = function
    return function
