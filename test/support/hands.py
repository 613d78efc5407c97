from microduck_sim.virtual.faults import inject


def act_on(prompt):
    """What a user does when `calibrate` or `doctor` asks, as a line for the virtual bus."""
    part, _, request = prompt.partition(": ")
    if part == "imu":
        return "hold 0 60" if "tip" in request else "hold"
    if "hold it at zero" in request:
        return f"move {part} {-5 if part == 'mouth' else 0}"
    return f"move {part} 15"


class Hands:
    def __init__(self, servos, act=act_on):
        self.link, self.act, self.said = servos.link, act, []

    def say(self, text):
        self.said.append(text)

    def ask(self, text):
        inject(self.link.robot, self.act(text))
        self.link.sleep(0.05)
        return ""
