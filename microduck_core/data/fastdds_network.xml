<?xml version="1.0" encoding="UTF-8"?>
<!-- A node that joins often misses our first answer. By default the next comes 3 s later, which
     is too long for `microduck estop` to wait. -->
<profiles xmlns="http://www.eprosima.com">
  <participant profile_name="microduck" is_default_profile="true">
    <rtps>
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>0</sec><nanosec>500000000</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
  <!-- A request that Wi-Fi has lost, such as a stop, would otherwise be sent again after 3 s.
       Each endpoint would also set 100 samples aside at the start, 4 MB in all. It still grows. -->
  <data_writer profile_name="microduck_writer" is_default_profile="true">
    <times><heartbeatPeriod><sec>0</sec><nanosec>100000000</nanosec></heartbeatPeriod></times>
    <historyMemoryPolicy>PREALLOCATED_WITH_REALLOC</historyMemoryPolicy>
    <topic><resourceLimitsQos><allocated_samples>2</allocated_samples></resourceLimitsQos></topic>
  </data_writer>
  <data_reader profile_name="microduck_reader" is_default_profile="true">
    <topic><resourceLimitsQos><allocated_samples>2</allocated_samples></resourceLimitsQos></topic>
    <historyMemoryPolicy>PREALLOCATED_WITH_REALLOC</historyMemoryPolicy>
  </data_reader>
</profiles>
