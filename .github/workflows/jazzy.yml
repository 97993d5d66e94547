name: Jazzy

on: [push, pull_request]

jobs:
  test:
    runs-on: ubuntu-24.04
    container:
      image: ros:jazzy
      options: --privileged  # the fault tests make network namespaces and a small disk
    defaults:
      run: {shell: bash}
    env:
      ROS_AUTOMATIC_DISCOVERY_RANGE: LOCALHOST
    steps:
      - uses: actions/checkout@v4
        with: {path: src/torquelab}
      - name: Install what package.xml declares, and the optional interfaces
        run: |
          apt-get update
          rosdep update
          rosdep install --from-paths src --ignore-src -y
          apt-get install -y python3-venv iproute2 nftables ros-jazzy-simulation-interfaces \
            ros-jazzy-control-msgs ros-jazzy-ros2-control ros-jazzy-ros2-controllers \
            ros-jazzy-joint-state-topic-hardware-interface
      - name: Build, and launch with no package from pip
        run: |
          source /opt/ros/jazzy/setup.bash
          colcon build
          source install/setup.bash
          ros2 launch torquelab scenario.launch.py scenario:=ur5e_swap record:=bag
          ros2 bag info bag | grep 'joint_states.*Count: 10001'
      - name: Build the optional package for ros2_control
        run: |
          source install/setup.bash
          colcon build --base-paths src/torquelab/torquelab_ros2_control
      - name: Test
        working-directory: src/torquelab
        run: |
          source ../../install/setup.bash
          make test

  lint:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: make lint
