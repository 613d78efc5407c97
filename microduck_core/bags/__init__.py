"""Writing rosbag2 bags without ROS. The recorder runs on the robot, so this is not in the lab."""
