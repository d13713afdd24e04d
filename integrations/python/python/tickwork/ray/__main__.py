"""`python -m tickwork.ray verify|fuzz`."""

import signal
import sys

from . import main

if __name__ == "__main__":
    # Python would act on Ctrl-C only once the command had returned. A Ray that we started ends with this process.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(main(sys.argv[1:]))
