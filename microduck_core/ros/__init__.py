"""The ROS edge that every node shares: names, QoS, message conversion and start-up."""
