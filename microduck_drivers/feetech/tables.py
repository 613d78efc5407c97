"""The control tables of the HD1910 and the STS3215. docs/drivers.md gives their sources."""

from dataclasses import replace

from microduck_drivers.control_table import Register, ServoTable, Wanted

_EEPROM = (
    Wanted("shutdown mask", Register(19), 4, mask=4),  # at least on overheating
    Wanted("lowest position", Register(9, 2), 0),
    Wanted("highest position", Register(11, 2), 4095),
)

HD1910 = ServoTable(
    model_number=0x1F0A,
    factory_baud=1_000_000,
    baud_codes={
        1_000_000: 0,
        500_000: 1,
        250_000: 2,
        128_000: 3,
        115_200: 4,
        57_600: 6,
        38_400: 7,
    },
    model=Register(3, 2),
    id=Register(5),
    baud=Register(6),
    offset=Register(31, 2, sign_bit=15),
    torque=Register(40),
    gains=Register(50, 3),
    gain_order="PDI",
    factory_gain=32,
    position=Register(56, 2, sign_bit=15),
    state=Register(56, 15),
    supply=Register(62, 2),
    faults=Register(65),
    # Not the encoder alarm, which passes: the reading that carries it is dropped instead.
    fault_words={4: "overheating", 8: "overcurrent", 32: "overload"},
    eeprom=(Wanted("operating mode", Register(33), 4), *_EEPROM),
    lock=Register(55),
)

STS3215 = replace(
    HD1910,
    model_number=777,
    offset=Register(31, 2, sign_bit=11),
    gains=Register(21, 3),  # in the EEPROM area, but a write under the lock is not kept
    eeprom=(
        Wanted("operating mode", Register(33), 0),
        *_EEPROM,
        Wanted("return delay", Register(7), 0, essential=False),
    ),
)
