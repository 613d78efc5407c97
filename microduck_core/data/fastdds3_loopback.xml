<?xml version="1.0" encoding="UTF-8"?>
<!-- As fastdds_loopback.xml, which says why, with the element names of Fast DDS 3. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>loopback</transport_id>
      <type>UDPv4</type>
      <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
      <maxInitialPeersRange>32</maxInitialPeersRange>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="microduck" is_default_profile="true">
    <rtps>
      <useBuiltinTransports>false</useBuiltinTransports>
      <userTransports><transport_id>loopback</transport_id></userTransports>
      <builtin>
        <metatrafficUnicastLocatorList><locator/></metatrafficUnicastLocatorList>
        <initialPeersList>
          <locator><udpv4><address>127.0.0.1</address></udpv4></locator>
        </initialPeersList>
        <discovery_config>
          <leaseAnnouncement><sec>0</sec><nanosec>500000000</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
  <data_writer profile_name="microduck_writer" is_default_profile="true">
    <times><heartbeat_period><sec>0</sec><nanosec>100000000</nanosec></heartbeat_period></times>
    <historyMemoryPolicy>PREALLOCATED_WITH_REALLOC</historyMemoryPolicy>
    <topic><resourceLimitsQos><allocated_samples>2</allocated_samples></resourceLimitsQos></topic>
  </data_writer>
  <data_reader profile_name="microduck_reader" is_default_profile="true">
    <topic><resourceLimitsQos><allocated_samples>2</allocated_samples></resourceLimitsQos></topic>
    <historyMemoryPolicy>PREALLOCATED_WITH_REALLOC</historyMemoryPolicy>
  </data_reader>
</profiles>
