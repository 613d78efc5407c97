"""Loading and running ONNX policies, under a supervisor."""
