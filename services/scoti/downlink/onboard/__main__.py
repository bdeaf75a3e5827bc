"""A simulated rover. It prints its address, and stops when its parent closes standard input."""

import sys

from scoti.hosting import Mode, host_services
from scoti.settings import Settings

if __name__ == "__main__":
    with host_services(["onboard"], Settings(listen="127.0.0.1:0"), Mode.UP) as running:
        print(running.address, flush=True)
        sys.stdin.read()
