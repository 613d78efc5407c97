"""The lower safety layer, which runs beside the servos."""
