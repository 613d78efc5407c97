import contextlib
import resource


@contextlib.contextmanager
def full_disk(room_bytes=10):
    """The kernel refuses a write that takes any file past this, as a full disk would."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room_bytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
