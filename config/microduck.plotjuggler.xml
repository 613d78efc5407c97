<?xml version="1.0" encoding="UTF-8"?>
<root>
  <tabbed_widget name="Main Window" parent="main_window">
    <Tab tab_name="Walk" containers="1">
      <Container>
        <DockSplitter orientation="-" count="4" sizes="0.25;0.25;0.25;0.25">
          <DockArea name="Forward speed, m/s">
            <plot mode="TimeSeries" style="Lines">
              <curve name="/cmd_vel/linear/x" color="#1f77b4"/>
              <curve name="/odom/twist/twist/linear/x" color="#d62728"/>
            </plot>
          </DockArea>
          <DockArea name="Turn, rad/s">
            <plot mode="TimeSeries" style="Lines">
              <curve name="/cmd_vel/angular/z" color="#1f77b4"/>
              <curve name="/imu/data/angular_velocity/z" color="#d62728"/>
            </plot>
          </DockArea>
          <DockArea name="Tilt, rad">
            <plot mode="TimeSeries" style="Lines">
              <curve name="/imu/data/orientation/roll" color="#1f77b4"/>
              <curve name="/imu/data/orientation/pitch" color="#d62728"/>
            </plot>
          </DockArea>
          <DockArea name="Battery, V">
            <plot mode="TimeSeries" style="Lines">
              <curve name="/battery_state/voltage" color="#1f77b4"/>
            </plot>
          </DockArea>
        </DockSplitter>
      </Container>
    </Tab>
    <Tab tab_name="Legs" containers="1">
      <Container>
        <DockSplitter orientation="-" count="4" sizes="0.25;0.25;0.25;0.25">
          <DockArea name="hip_roll: measured and target, rad">
            <plot mode="TimeSeries" style="Lines">
              <curve name="/joint_states/left_hip_roll/position" color="#1f77b4"/>
              <curve name="/joint_targets/left_hip_roll/position" color="#d62728"/>
              <curve name="/joint_states/right_hip_roll/position" color="#1ac938"/>
              <curve name="/joint_targets/right_hip_roll/position" color="#ff7f0e"/>
            </plot>
          </DockArea>
          <DockArea name="hip_pitch: measured and target, rad">
            <plot mode="TimeSeries" style="Lines">
              <curve name="/joint_states/left_hip_pitch/position" color="#1f77b4"/>
              <curve name="/joint_targets/left_hip_pitch/position" color="#d62728"/>
              <curve name="/joint_states/right_hip_pitch/position" color="#1ac938"/>
              <curve name="/joint_targets/right_hip_pitch/position" color="#ff7f0e"/>
            </plot>
          </DockArea>
          <DockArea name="knee: measured and target, rad">
            <plot mode="TimeSeries" style="Lines">
              <curve name="/joint_states/left_knee/position" color="#1f77b4"/>
              <curve name="/joint_targets/left_knee/position" color="#d62728"/>
              <curve name="/joint_states/right_knee/position" color="#1ac938"/>
              <curve name="/joint_targets/right_knee/position" color="#ff7f0e"/>
            </plot>
          </DockArea>
          <DockArea name="ankle: measured and target, rad">
            <plot mode="TimeSeries" style="Lines">
              <curve name="/joint_states/left_ankle/position" color="#1f77b4"/>
              <curve name="/joint_targets/left_ankle/position" color="#d62728"/>
              <curve name="/joint_states/right_ankle/position" color="#1ac938"/>
              <curve name="/joint_targets/right_ankle/position" color="#ff7f0e"/>
            </plot>
          </DockArea>
        </DockSplitter>
      </Container>
    </Tab>
    <currentTabIndex index="0"/>
  </tabbed_widget>
  <use_relative_time_offset enabled="1"/>
</root>
