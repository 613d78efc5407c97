rosbag2_bagfile_information:
  version: 8
  storage_identifier: mcap
  starting_time:
    nanoseconds_since_epoch: 1798319586753782952
  duration:
    nanoseconds: 10607205489
  message_count: 2245
  topics_with_message_count:
  - topic_metadata:
      name: /policy_settings
      type: std_msgs/msg/String
      serialization_format: cdr
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:\n\
        \    nsec: 854775807\n    sec: 9223372036\n  depth: 1\n  durability: 1\n \
        \ history: 1\n  lifespan:\n    nsec: 854775807\n    sec: 9223372036\n  liveliness:\
        \ 1\n  liveliness_lease_duration:\n    nsec: 854775807\n    sec: 9223372036\n\
        \  reliability: 1\n"
      type_description_hash: RIHS01_df668c740482bbd48fb39d76a70dfd4bd59db1288021743503259e948f6b1a18
    message_count: 1
  - topic_metadata:
      name: /delay_range
      type: std_msgs/msg/Float64MultiArray
      serialization_format: cdr
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:\n\
        \    nsec: 854775807\n    sec: 9223372036\n  depth: 1\n  durability: 1\n \
        \ history: 1\n  lifespan:\n    nsec: 854775807\n    sec: 9223372036\n  liveliness:\
        \ 1\n  liveliness_lease_duration:\n    nsec: 854775807\n    sec: 9223372036\n\
        \  reliability: 1\n"
      type_description_hash: RIHS01_1025ddc6b9552d191f89ef1a8d2f60f3d373e28b283d8891ddcc974e8c55397f
    message_count: 1
  - topic_metadata:
      name: /robot_description
      type: std_msgs/msg/String
      serialization_format: cdr
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:\n\
        \    nsec: 854775807\n    sec: 9223372036\n  depth: 1\n  durability: 1\n \
        \ history: 1\n  lifespan:\n    nsec: 854775807\n    sec: 9223372036\n  liveliness:\
        \ 1\n  liveliness_lease_duration:\n    nsec: 854775807\n    sec: 9223372036\n\
        \  reliability: 1\n"
      type_description_hash: RIHS01_df668c740482bbd48fb39d76a70dfd4bd59db1288021743503259e948f6b1a18
    message_count: 1
  - topic_metadata:
      name: /state
      type: std_msgs/msg/String
      serialization_format: cdr
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:\n\
        \    nsec: 854775807\n    sec: 9223372036\n  depth: 1\n  durability: 1\n \
        \ history: 1\n  lifespan:\n    nsec: 854775807\n    sec: 9223372036\n  liveliness:\
        \ 1\n  liveliness_lease_duration:\n    nsec: 854775807\n    sec: 9223372036\n\
        \  reliability: 1\n"
      type_description_hash: RIHS01_df668c740482bbd48fb39d76a70dfd4bd59db1288021743503259e948f6b1a18
    message_count: 4
  - topic_metadata:
      name: /plant_settings
      type: std_msgs/msg/String
      serialization_format: cdr
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:\n\
        \    nsec: 854775807\n    sec: 9223372036\n  depth: 1\n  durability: 1\n \
        \ history: 1\n  lifespan:\n    nsec: 854775807\n    sec: 9223372036\n  liveliness:\
        \ 1\n  liveliness_lease_duration:\n    nsec: 854775807\n    sec: 9223372036\n\
        \  reliability: 1\n"
      type_description_hash: RIHS01_df668c740482bbd48fb39d76a70dfd4bd59db1288021743503259e948f6b1a18
    message_count: 1
  - topic_metadata:
      name: /plant_status
      type: diagnostic_msgs/msg/DiagnosticStatus
      serialization_format: cdr
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:\n\
        \    nsec: 854775807\n    sec: 9223372036\n  depth: 1\n  durability: 1\n \
        \ history: 1\n  lifespan:\n    nsec: 854775807\n    sec: 9223372036\n  liveliness:\
        \ 1\n  liveliness_lease_duration:\n    nsec: 854775807\n    sec: 9223372036\n\
        \  reliability: 1\n"
      type_description_hash: RIHS01_b0e3e692ea2d54a8af2f4ef1930e81556a2db55216b771f8a7d2724ed47bf0e4
    message_count: 16
  - topic_metadata:
      name: /battery_state
      type: sensor_msgs/msg/BatteryState
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: RIHS01_4bee5dfce981c98faa6828b868307a0a73f992ed0789f374ee96c8f840e69741
    message_count: 8
  - topic_metadata:
      name: /imu/data
      type: sensor_msgs/msg/Imu
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: RIHS01_7d9a00ff131080897a5ec7e26e315954b8eae3353c3f995c55faf71574000b5b
    message_count: 394
  - topic_metadata:
      name: /joint_states
      type: sensor_msgs/msg/JointState
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
    message_count: 393
  - topic_metadata:
      name: /ground_truth
      type: nav_msgs/msg/Odometry
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: RIHS01_3cc97dc7fb7502f8714462c526d369e35b603cfc34d946e3f2eda2766dfec6e0
    message_count: 393
  - topic_metadata:
      name: /joint_commands
      type: sensor_msgs/msg/JointState
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
    message_count: 393
  - topic_metadata:
      name: /joint_targets
      type: sensor_msgs/msg/JointState
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
    message_count: 392
  - topic_metadata:
      name: /odom
      type: nav_msgs/msg/Odometry
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: RIHS01_3cc97dc7fb7502f8714462c526d369e35b603cfc34d946e3f2eda2766dfec6e0
    message_count: 196
  - topic_metadata:
      name: /diagnostics
      type: diagnostic_msgs/msg/DiagnosticArray
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: RIHS01_5a8a36efb05fb25070fa0fb3810290c0e6cd4862b54a8fb975a1ee8dc55a333e
    message_count: 7
  - topic_metadata:
      name: /cmd_vel
      type: geometry_msgs/msg/Twist
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: RIHS01_9c45bf16fe0983d80e3cfe750d6835843d265a9a6c46bd2e609fcddde6fb8d2a
    message_count: 45
  compression_format: ''
  compression_mode: ''
  relative_file_paths:
  - walk-bag_0.mcap
  files:
  - path: walk-bag_0.mcap
    starting_time:
      nanoseconds_since_epoch: 1798319586753782952
    duration:
      nanoseconds: 10607205489
    message_count: 2245
  custom_data:
    microduck_format_version: '1'
  ros_distro: jazzy
