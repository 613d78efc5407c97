extends: ./calibrated.yaml
simulation: {actuator: servo.json}
