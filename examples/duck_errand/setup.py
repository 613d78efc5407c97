from setuptools import setup

setup(
    name="duck_errand",
    version="0.1.0",
    packages=["duck_errand"],
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/duck_errand"]),
        ("share/duck_errand", ["package.xml"]),
    ],
    extras_require={"test": ["pytest<8.4"]},  # launch_testing breaks on later ones
    entry_points={"console_scripts": ["errand = duck_errand.errand:main"]},
)
