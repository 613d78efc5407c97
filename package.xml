<?xml version="1.0"?>
<package format="3">
  <name>microduck_bringup</name>
  <version>0.2.0</version>
  <description>A ROS 2 runtime for the MicroDuck biped, with a MuJoCo simulator</description>
  <maintainer email="maintainers@microduck.invalid">MicroDuck ROS 2 runtime maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- On the robot, pip provides msgspec, onnxruntime, dynamixel_sdk, scservo_sdk, fastcrc, mcap,
       rosbags, vl53lxcx and huggingface_hub. It also provides the simulator and the lab: see
       docs/install.md. -->
  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-serial</exec_depend>
  <exec_depend>python3-smbus2</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>python3-ruamel.yaml</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>ros2run</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>trajectory_msgs</exec_depend>

  <test_depend>launch_testing</test_depend>
  <test_depend>launch_testing_ros</test_depend>
  <test_depend>launch_xml</test_depend>
  <test_depend>python3-psutil</test_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
