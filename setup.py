"""One build for pip and for colcon. Name, version and description come from package.xml."""

import importlib.util
import os
from glob import glob
from pathlib import Path
from xml.etree import ElementTree

from setuptools import Extension, find_packages, setup

manifest = ElementTree.parse(Path(__file__).with_name("package.xml"))
native = "src/torquelab/physics/native"


def pybind11_headers():
    """pip's build has the pybind11 module; under colcon, the headers are the system's."""
    spec = importlib.util.find_spec("pybind11")
    return [str(Path(spec.origin).with_name("include"))] if spec else []


def robotics_libraries():
    """Under a ROS that has Pinocchio, pip must not bring its own: it would replace NumPy."""
    prefixes = os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
    has_pinocchio = any(
        Path(prefix, "share", "pinocchio").is_dir() for prefix in prefixes if prefix
    )
    return [] if has_pinocchio else ["pin>=4.1", "proxsuite>=0.7"]


setup(
    name=manifest.findtext("name"),
    version=manifest.findtext("version"),
    description=manifest.findtext("description"),
    license=manifest.findtext("license"),
    maintainer=manifest.findtext("maintainer"),
    python_requires=">=3.11",
    package_dir={"": "src"},
    packages=find_packages("src"),
    package_data={"torquelab": ["py.typed", "physics/_native.pyi"]},
    ext_modules=[
        Extension(
            "torquelab.physics._native",
            [f"{native}/module.cpp"],
            depends=sorted(glob(f"{native}/*.hpp")),
            include_dirs=pybind11_headers(),
            extra_compile_args=[
                "-std=c++17",
                "-O3",
                "-g0",
                "-fvisibility=hidden",
                "-fno-math-errno",
            ],
        )
    ],
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/torquelab"]),
        ("share/torquelab", ["package.xml"]),
        ("share/torquelab/hook", ["resource/command_path.dsv"]),
        ("share/torquelab/launch", glob("launch/*.launch.py")),
        ("share/torquelab/urdf", glob("urdf/*.urdf")),
        ("share/torquelab/config/scenarios", glob("config/scenarios/*.yaml")),
        ("share/torquelab/config/dds", glob("config/dds/*.xml")),
        ("share/torquelab/config/rviz", glob("config/rviz/*.rviz")),
    ],
    install_requires=[
        "beautifulsoup4>=4.10",
        "lxml>=5",
        "matplotlib>=3.6",
        "numpy>=1.26",
        "pillow",
        "rosbags>=0.11",
        "ruamel.yaml>=0.17",
        "scipy>=1.11",
        "tqdm",
        "xacro",
        *robotics_libraries(),
    ],
    extras_require={
        "mjcf": ["mujoco>=4.2"],
        "sweep": ["distributed"],
        "view": ["viser"],
        "test": ["pytest", "pytest-xdist", "jsonschema"],
    },
    entry_points={
        "console_scripts": [
            "torquelab = torquelab.cli.main:main",
            "simulator = torquelab.ros.executables:simulator",
            "controller = torquelab.ros.executables:controller",
            "display = torquelab.ros.executables:display",
        ]
    },
    zip_safe=False,
)
