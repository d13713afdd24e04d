"""`python -m tickwork`: the `tickwork` command, less those that draw."""

import signal
import sys

from ._games import host_of

if __name__ == "__main__":
    # Python would act on Ctrl-C only once the command had returned.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(host_of(None).main(sys.argv[1:], None))
