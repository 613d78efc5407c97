# The MicroDuck's body: figures only, in SI units. NOTICE credits the sources.
# A link's pose is in its parent's frame at joint angle 0. Its hinge turns about its own z axis.
# Quaternions are w x y z. Inertia is xx yy zz xy xz yz about the centre of mass.
format_version: 1

provenance:
  links: derived, from the CAD model in pollen-robotics/microduck_rl at 9493adc8
  soles.patch_m: derived, from the contact points in nouseng/libraries at 2b5462e9
  soles.rim_m: estimated, from the bounds of the sole mesh
  shells: estimated, from the mesh bounds in Leif-Rydenfalk/microduck at 432486cc

links:
  - name: trunk
    position_m: [0.0, 0.0, 0.12]
    orientation: [1.0, 0.0, 0.0, 0.0]
    mass_kg: 0.199224
    centre_of_mass_m: [-0.0226332, -2.70828e-05, 0.00280064]
    inertia_kg_m2: [0.000123975, 0.000145931, 0.000115351, 7.1651e-08, -2.06915e-05, 1.32429e-07]
  - name: left_hip_yoke
    parent: trunk
    hinge: {name: left_hip_yaw, range_deg: [-25, 30]}
    position_m: [0.006, 0.0175, -0.005]
    orientation: [0.0, -0.707107, -0.707107, 0.0]
    mass_kg: 0.0230406
    centre_of_mass_m: [-8.8e-11, 0.00099414, 0.0168917]
    inertia_kg_m2: [4.1964e-06, 3.41752e-06, 2.3265e-06, 0.0, 0.0, -5.0881e-08]
  - name: left_hip
    parent: left_hip_yoke
    hinge: {name: left_hip_roll, range_deg: [-22, 22]}
    position_m: [0.0, 0.0165, 0.0125]
    orientation: [0.707107, -0.707107, 0.0, 0.0]
    mass_kg: 0.00618934
    centre_of_mass_m: [0.014815, 1.6179e-08, -0.00829992]
    inertia_kg_m2: [8.60626e-07, 1.15753e-06, 6.51588e-07, 1.0e-12, 3.89882e-07, -1.0e-12]
  - name: left_thigh
    parent: left_hip
    hinge: {name: left_hip_pitch, range_deg: [-90, 90]}
    position_m: [0.025, 0.0, -0.0185]
    orientation: [0.5, -0.5, 0.5, -0.5]
    mass_kg: 0.0482067
    centre_of_mass_m: [0.006766, 0.0228838, 0.0134531]
    inertia_kg_m2: [1.68753e-05, 1.03691e-05, 1.98269e-05, -4.41852e-06, 2.27982e-07, 3.89298e-07]
  - name: left_shin
    parent: left_thigh
    hinge: {name: left_knee, range_deg: [-90, 90]}
    position_m: [0.022, 0.0357771, -0.004]
    orientation: [0.0, 0.707107, 0.707107, 0.0]
    mass_kg: 0.0215844
    centre_of_mass_m: [-1.52e-10, 0.0318937, -0.00953505]
    inertia_kg_m2: [5.25056e-06, 2.15507e-06, 4.33925e-06, -1.0e-12, 0.0, 7.65005e-07]
  - name: left_foot
    parent: left_shin
    hinge: {name: left_ankle, range_deg: [-90, 90]}
    position_m: [0.0, 0.042, -0.026]
    orientation: [0.0, -1.0, 0.0, 0.0]
    mass_kg: 0.0300246
    centre_of_mass_m: [-0.00615742, -0.0137483, -0.0156585]
    inertia_kg_m2: [5.91525e-06, 1.11534e-05, 7.74016e-06, -2.05354e-07, 8.218e-08, 5.6722e-08]
  - name: neck
    parent: trunk
    hinge: {name: neck_pitch, range_deg: [-90, 60]}
    position_m: [0.026, 0.0145, 0.0324215]
    orientation: [0.0, 0.0, 0.707107, -0.707107]
    mass_kg: 0.0368414
    centre_of_mass_m: [0.0, -0.025, 0.0141665]
    inertia_kg_m2: [1.72925e-05, 3.12694e-06, 1.63707e-05, 0.0, 0.0, 0.0]
  - name: head_bracket
    parent: neck
    hinge: {name: head_pitch, range_deg: [-90, 90]}
    position_m: [0.0, -0.05, 0.0]
    orientation: [0.0, 1.0, 0.0, 0.0]
    mass_kg: 0.00572
    centre_of_mass_m: [-6.533e-09, 0.0116641, -0.0145]
    inertia_kg_m2: [1.09186e-06, 9.66855e-07, 5.12111e-07, 0.0, 0.0, 0.0]
  - name: head_yoke
    parent: head_bracket
    hinge: {name: head_yaw, range_deg: [-170, 170]}
    position_m: [0.0, 0.0186931, -0.0145]
    orientation: [0.0, 0.0, -0.707107, -0.707107]
    mass_kg: 0.0486
    centre_of_mass_m: [-0.000166657, -0.00500964, 0.0178065]
    inertia_kg_m2: [6.97903e-06, 8.10293e-06, 9.57884e-06, 3.21657e-07, -3.4797e-08, 3.4295e-07]
  - name: head
    parent: head_yoke
    hinge: {name: head_roll, range_deg: [-25, 25]}
    position_m: [-0.0179, 0.0, 0.0145]
    orientation: [0.707107, 0.0, -0.707107, 0.0]
    mass_kg: 0.188766
    centre_of_mass_m: [0.00460523, 0.00120047, -0.0324761]
    inertia_kg_m2: [0.000320811, 0.0002541, 0.000149882, -6.32293e-07, 6.57153e-06, 4.18477e-06]
  - name: right_hip_yoke
    parent: trunk
    hinge: {name: right_hip_yaw, range_deg: [-30, 25]}
    position_m: [0.006, -0.0175, -0.005]
    orientation: [0.0, -0.707107, -0.707107, 0.0]
    mass_kg: 0.0230406
    centre_of_mass_m: [-8.8e-11, 0.00099414, 0.0168917]
    inertia_kg_m2: [4.1964e-06, 3.41752e-06, 2.3265e-06, 0.0, 0.0, -5.0881e-08]
  - name: right_hip
    parent: right_hip_yoke
    hinge: {name: right_hip_roll, range_deg: [-22, 22]}
    position_m: [0.0, 0.0165, 0.0125]
    orientation: [0.0, 0.0, 0.707107, 0.707107]
    mass_kg: 0.00618934
    centre_of_mass_m: [0.014815, 1.6212e-08, -0.00829992]
    inertia_kg_m2: [8.60626e-07, 1.15753e-06, 6.51588e-07, 1.0e-12, 3.89882e-07, -1.0e-12]
  - name: right_thigh
    parent: right_hip
    hinge: {name: right_hip_pitch, range_deg: [-90, 90]}
    position_m: [0.025, 0.0, -0.0185]
    orientation: [0.5, -0.5, 0.5, -0.5]
    mass_kg: 0.0482067
    centre_of_mass_m: [-0.006766, 0.0228838, 0.0134531]
    inertia_kg_m2: [1.68753e-05, 1.03691e-05, 1.98269e-05, 4.41852e-06, -2.27982e-07, 3.89298e-07]
  - name: right_shin
    parent: right_thigh
    hinge: {name: right_knee, range_deg: [-90, 90]}
    position_m: [-0.022, 0.0357771, -0.004]
    orientation: [0.0, 1.0, 0.0, 0.0]
    mass_kg: 0.0215844
    centre_of_mass_m: [-0.0318937, -1.52e-10, -0.00953505]
    inertia_kg_m2: [2.15507e-06, 5.25056e-06, 4.33925e-06, 1.0e-12, -7.65005e-07, 0.0]
  - name: right_foot
    parent: right_shin
    hinge: {name: right_ankle, range_deg: [-90, 90]}
    position_m: [-0.042, 0.0, -0.026]
    orientation: [0.0, -0.707107, -0.707107, 0.0]
    mass_kg: 0.0300251
    centre_of_mass_m: [0.00615539, -0.0137482, -0.0156566]
    inertia_kg_m2: [5.91534e-06, 1.11534e-05, 7.74015e-06, 2.04877e-07, -8.2467e-08, 5.7017e-08]

# A sole is the convex hull of its flat patch and its upper rim, in the foot's frame.
soles:
  - link: left_foot
    patch_m:
      - [-0.0264472, -0.0238132, -0.0140689]
      - [-0.024243, -0.0230542, -0.0053942]
      - [-0.0005866, -0.0227234, -0.0016123]
      - [0.0104496, -0.0229401, -0.0040894]
      - [0.0126967, -0.0238132, -0.0140687]
      - [0.0092655, -0.0247002, -0.0242072]
      - [-0.003991, -0.0248993, -0.0264832]
      - [-0.0240743, -0.0245626, -0.0226353]
    rim_m:
      - [-0.026, -0.01764, -0.03524]
      - [0.012, -0.01764, -0.03524]
      - [0.02, -0.01694, -0.02724]
      - [0.02, -0.01474, -0.00215]
      - [0.012, -0.01404, 0.00585]
      - [-0.026, -0.01404, 0.00585]
      - [-0.034, -0.01474, -0.00215]
      - [-0.034, -0.01694, -0.02724]
  - link: right_foot
    patch_m:
      - [0.0263417, -0.0236952, -0.01272]
      - [0.0240262, -0.0245626, -0.0226353]
      - [0.0005385, -0.0249002, -0.0264936]
      - [-0.0093136, -0.0247002, -0.0242072]
      - [-0.0127468, -0.0238132, -0.0140687]
      - [-0.0104977, -0.0229401, -0.0040894]
      - [0.0005385, -0.0227234, -0.0016124]
      - [0.0241949, -0.0230542, -0.0053942]
    rim_m:
      - [-0.012, -0.01764, -0.03524]
      - [0.026, -0.01764, -0.03524]
      - [0.034, -0.01694, -0.02724]
      - [0.034, -0.01474, -0.00215]
      - [0.026, -0.01404, 0.00585]
      - [-0.012, -0.01404, 0.00585]
      - [-0.02, -0.01474, -0.00215]
      - [-0.02, -0.01694, -0.02724]

# Rough shapes that meet the floor in a fall. Neighbours overlap.
shells:
  - {shape: box, link: trunk, centre_m: [-0.00594, 0.0, 0.02113], half_size_m: [0.04045, 0.032, 0.02087]}
  - {shape: box, link: trunk, centre_m: [-0.03596, 0.0, -0.00385], half_size_m: [0.01086, 0.0193, 0.03555]}
  - {shape: box, link: neck, centre_m: [0.0, -0.025, 0.0145], half_size_m: [0.01, 0.0345, 0.0145]}
  - {shape: box, link: head, centre_m: [0.01221, 0.0, -0.02285], half_size_m: [0.02963, 0.04588, 0.06135]}
  - {shape: box, link: left_hip, centre_m: [0.00775, 0.0, -0.0115], half_size_m: [0.01725, 0.011, 0.018]}
  - {shape: box, link: right_hip, centre_m: [0.00775, 0.0, -0.0115], half_size_m: [0.01725, 0.011, 0.018]}
  - {shape: box, link: left_shin, centre_m: [0.0, 0.02075, -0.01], half_size_m: [0.01, 0.03075, 0.016]}
  - {shape: box, link: right_shin, centre_m: [-0.02075, 0.0, -0.01], half_size_m: [0.03075, 0.01, 0.016]}
  - {shape: capsule, link: left_thigh, ends_m: [0.0, 0.0, 0.014, 0.022, 0.03578, 0.014], radius_m: 0.014}
  - {shape: capsule, link: right_thigh, ends_m: [0.0, 0.0, 0.014, -0.022, 0.03578, 0.014], radius_m: 0.014}
