import itertools
import os

_counter = itertools.count(os.getpid() * 37)


def next_domain_id():
    """1 to 100: 0 is the user's, and higher ones collide with ephemeral ports."""
    return 1 + next(_counter) % 100
