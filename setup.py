"""One build for pip and for colcon. Name, version and description come from package.xml."""

import importlib.util
import os
import sys
import sysconfig
from glob import glob
from pathlib import Path
from xml.etree import ElementTree

from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

manifest = ElementTree.parse(Path(__file__).with_name("package.xml"))
native = "src/torquelab/physics/native"

# Under a ROS that has Pinocchio, pip must not bring its own: it would replace NumPy.
ros_has_pinocchio = any(
    Path(prefix, "share", "pinocchio").is_dir()
    for prefix in os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
    if prefix
)
# Exactly those that pyproject.toml builds against, as their sonames carry no version.
wheels = [] if ros_has_pinocchio else ["pin==4.1.0", "coal==3.0.3"]


class BuildWithCMake(build_ext):
    """Pinocchio and coal are found through their own CMake packages."""

    def build_extension(self, extension):
        headers = [sysconfig.get_path("include")]
        if pybind11 := importlib.util.find_spec("pybind11"):  # else they are the system's
            headers.append(str(Path(pybind11.origin).with_name("include")))
        prefixes = [found for path in sys.path if wheels for found in glob(f"{path}/cmeel.prefix")]
        output = Path(self.get_ext_fullpath(extension.name)).resolve()
        self.spawn(
            [
                *("cmake", "-S", native, "-B", self.build_temp),
                "-DCMAKE_BUILD_TYPE=Release",
                f"-DCMAKE_PREFIX_PATH={';'.join(prefixes)}",
                f"-DHEADERS={';'.join(headers)}",
                f"-DOUTPUT={output}",
            ]
        )
        self.spawn(["cmake", "--build", self.build_temp, "--parallel", "2"])


setup(
    name=manifest.findtext("name"),
    version=manifest.findtext("version"),
    description=manifest.findtext("description"),
    license=manifest.findtext("license"),
    maintainer=manifest.findtext("maintainer"),
    python_requires=">=3.11",
    package_dir={"": "src"},
    packages=find_packages("src"),
    package_data={"torquelab": ["py.typed", "analysis/report/page.*", "viewer/panel.*"]},
    ext_modules=[Extension("torquelab.physics._native", sources=[])],
    cmdclass={"build_ext": BuildWithCMake},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/torquelab"]),
        ("share/torquelab", ["package.xml"]),
        ("share/torquelab/hook", ["resource/command_path.dsv"]),
        ("share/torquelab/launch", glob("launch/*.launch.py")),
        ("share/torquelab/urdf", glob("urdf/*.urdf*")),
        ("share/torquelab/config/scenarios", glob("config/scenarios/*.yaml")),
        ("share/torquelab/config/policies", glob("config/policies/*.onnx")),
        ("share/torquelab/config/dds", glob("config/dds/*.xml")),
        ("share/torquelab/config/rviz", glob("config/rviz/*.rviz")),
    ],
    install_requires=[
        "beautifulsoup4>=4.10",
        "lxml>=5",
        "numpy>=1.26",
        "pillow",
        "plotly>=6",
        "rosbags>=0.11,<0.12",
        "ruamel.yaml>=0.17",
        "scipy>=1.11",
        "tqdm",
        "ujson>=5.4",
        "xacro",
        *wheels,
    ],
    extras_require={
        "gym": ["gymnasium>=1.1"],
        "mjcf": ["mujoco>=4.2"],
        "policy": ["onnxruntime"],
        "sweep": ["cmaes", "distributed"],
        "view": ["viser>=1.1"],
        "test": ["pytest", "pytest-xdist", "jsonschema", "onnx"],
    },
    entry_points={
        "console_scripts": [
            "torquelab = torquelab.cli.main:main",
            "simulator = torquelab.ros.executables:simulator",
            "controller = torquelab.ros.executables:controller",
            "driver = torquelab.ros.executables:driver",
            "display = torquelab.ros.executables:display",
        ]
    },
    zip_safe=False,
)
