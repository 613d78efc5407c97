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
</profiles>
