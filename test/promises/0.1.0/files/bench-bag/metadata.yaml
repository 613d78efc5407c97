rosbag2_bagfile_information:
  version: 8
  storage_identifier: mcap
  starting_time:
    nanoseconds_since_epoch: 1798319561210560456
  duration:
    nanoseconds: 5999967989
  message_count: 5406
  topics_with_message_count:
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
      name: /bench_run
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
      name: /joint_states
      type: sensor_msgs/msg/JointState
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
    message_count: 2702
  - topic_metadata:
      name: /joint_targets
      type: sensor_msgs/msg/JointState
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
    message_count: 2702
  compression_format: ''
  compression_mode: ''
  relative_file_paths:
  - bench-bag_0.mcap
  files:
  - path: bench-bag_0.mcap
    starting_time:
      nanoseconds_since_epoch: 1798319561210560456
    duration:
      nanoseconds: 5999967989
    message_count: 5406
  custom_data:
    microduck_format_version: '1'
  ros_distro: jazzy
