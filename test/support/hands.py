def act_on(prompt):
    """What a user does when `calibrate` or `doctor` asks, as a line for the virtual bus."""
    part, _, request = prompt.partition(": ")
    if part == "imu":
        return "hold 0 60" if "tip" in request else "hold"
    if "hold it at zero" in request:
        return f"move {part} {-5 if part == 'mouth' else 0}"
    return f"move {part} 15"
