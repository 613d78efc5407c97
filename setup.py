"""Metadata lives here: a [project] table in pyproject.toml crashes colcon."""

from glob import glob

from setuptools import find_packages, setup

PACKAGE = "microduck_bringup"
ROS_MESSAGES = (
    *("diagnostic-msgs", "geometry-msgs", "nav-msgs", "sensor-msgs"),
    "std-srvs",
    "trajectory-msgs",
)
SIM = ["mujoco>=4.2,<5", "numba>=0.60", "tqdm"]
RECORD = ["mcap>=1.6", "rosbags>=0.11", "zstandard"]

setup(
    name=PACKAGE,
    version="0.2.0",
    description="A ROS 2 runtime for the MicroDuck biped, with a MuJoCo simulator",
    license="Apache-2.0",
    license_files=["LICENSE", "NOTICE"],
    python_requires=">=3.11",
    packages=find_packages(include=["microduck_*"]),
    package_data={"": ["py.typed", "data/*.*", "data/robots/*.yaml", "data/starter/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (f"share/{PACKAGE}", ["package.xml"]),
        (f"share/{PACKAGE}/launch", glob("launch/*.launch.py")),
        (f"share/{PACKAGE}/config", glob("config/*")),
        (f"lib/{PACKAGE}", glob("scripts/*")),
    ],
    install_requires=[
        "msgspec>=0.18",
        "numpy>=1.26",
        "onnxruntime>=1.17",
        "pyyaml>=6",
        "ruamel.yaml>=0.17.21",
    ],
    extras_require={
        "sim": SIM,
        "plot": ["matplotlib>=3.6"],
        "hardware": [
            "dynamixel-sdk>=4,<5",
            "fastcrc>=0.5",
            "feetech-servo-sdk==1.0.0",
            "pyserial>=3.5",
            "smbus2",
        ],
        "record": RECORD,
        "fit": ["matplotlib>=3.6", "scipy>=1.11", *RECORD, *SIM],
        "dashboard": ["pillow", "trimesh", "viser>=1.1.1,<1.2", "websockets>=15"],
        "gamepad": [
            'evdev-binary>=1.7; platform_machine == "x86_64"',
            'evdev>=1.7; platform_machine != "x86_64"',
        ],
        "tof": ["circuitpython-vl53lxcx>=0.0.5"],
        "camera": ["pillow"],
        "hub": ["huggingface_hub>=1.0"],
        "video": ["imageio-ffmpeg>=0.5", "pillow>=10.1"],
        "train": ["matplotlib>=3.6", "onnx>=1.16", "torch>=2.4", *SIM],
        "gym": ["gymnasium>=1.1", "onnx>=1.16", *SIM],
        # Third-party builds, for x86_64 machines with no ROS. Never install them over a real one.
        "ros-wheels": [
            "ros-jazzy-rclpy[fastrtps]==7.1.6",
            *(f"ros-jazzy-{name}==5.3.6" for name in ROS_MESSAGES),
        ],
        # colcon runs pytest only if it is named here. launch_testing breaks on later ones.
        "test": [
            "pytest<8.4",
            "axe-playwright-python",
            "colorama",
            "coverage",
            "onnx>=1.16",
            "playwright",
            "psutil",
            "pydantic",
        ],
        "lint": [
            "import-linter>=2",
            "mypy>=2",
            "ruff>=0.17",
            "types-pyserial",
            "types-PyYAML",
            "types-tqdm",
        ],
    },
    entry_points={
        "console_scripts": [
            "microduck = microduck_bringup.cli.main:main",
            "microduck-node = microduck_bringup.launcher.run_node:main",
        ]
    },
    zip_safe=False,
)
