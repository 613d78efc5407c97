<?xml version="1.0"?>
<package format="3">
  <name>duck_errand</name>
  <version>0.1.0</version>
  <description>An example: a node that is tested against a simulated MicroDuck</description>
  <maintainer email="maintainers@microduck.invalid">MicroDuck ROS 2 runtime maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>std_msgs</exec_depend>

  <test_depend>launch_ros</test_depend>
  <test_depend>launch_testing</test_depend>
  <test_depend>microduck_bringup</test_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
