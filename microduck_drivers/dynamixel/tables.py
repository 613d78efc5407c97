"""The control table of the XL330. docs/drivers.md gives its sources."""

from microduck_drivers.control_table import Register, ServoTable, Wanted

XL330 = ServoTable(
    model_number=1200,
    factory_baud=57_600,
    baud_codes={
        9600: 0,
        57_600: 1,
        115_200: 2,
        1_000_000: 3,
        2_000_000: 4,
        3_000_000: 5,
        4_000_000: 6,
    },
    model=Register(0, 2),
    id=Register(7),
    baud=Register(8),
    offset=Register(20, 4),
    torque=Register(64),
    gains=Register(80, 6),
    gain_order="DIP",
    factory_gain=400,
    position=Register(132, 4),
    state=Register(124, 12),
    supply=Register(144, 3),
    faults=Register(70),
    # Not bit 0: a 2S pack is above the servo's voltage limit, so that bit is always set.
    fault_words={
        4: "overheating",
        8: "an encoder fault",
        16: "an electrical shock",
        32: "overload",
    },
    eeprom=(
        Wanted("operating mode", Register(11), 3),
        Wanted("drive mode", Register(10), 0),
        Wanted("shutdown mask", Register(63), 52),
        Wanted("start-up configuration", Register(60), 0),
        Wanted("lowest position", Register(52, 4), 0),
        Wanted("highest position", Register(48, 4), 4095),
        Wanted("return delay", Register(9), 0, essential=False),
        Wanted("PWM slope", Register(62), 255, essential=False),
    ),
    watchdog=Register(98),
)
