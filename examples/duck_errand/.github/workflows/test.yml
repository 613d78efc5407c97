# For a repository that has this package at its top. Set its variable MICRODUCK_URL to the git URL
# that you install the MicroDuck runtime from.
name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    container: ros:jazzy
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - name: Install
        env:
          MICRODUCK_URL: ${{ vars.MICRODUCK_URL }}
        run: |
          apt-get update && apt-get install -y git python3-venv
          python3 -m venv --system-site-packages /tmp/venv
          /tmp/venv/bin/pip install "microduck_bringup[sim] @ git+$MICRODUCK_URL" '.[test]'
      - name: Test under pytest and launch_testing
        run: |
          source /opt/ros/jazzy/setup.bash
          /tmp/venv/bin/python -m pytest test
